import { useQuery } from '@tanstack/react-query';
import { Form, Input, type InputProps, Radio, Select, type SelectProps } from 'antd';
import { cloneElement, type ReactElement, type ReactNode, useId } from 'react';
import { api } from '../../api/client';
import { useRoleNames } from '../../ui/roles';
import { useConsoleText } from '../text';

/** A label and hint for a control whose value no form holds. */
export function Labelled(props: { label: string; hint?: ReactNode; children: ReactElement<{ id?: string }> }) {
  const id = useId();
  return (
    <Form.Item layout="vertical" label={props.label} extra={props.hint} htmlFor={id}>
      {cloneElement(props.children, { id })}
    </Form.Item>
  );
}

interface TextFieldProps extends Pick<InputProps, 'placeholder' | 'onBlur'> {
  label: string;
  hint?: string;
  value: string | undefined;
  onChange: (value: string) => void;
}

export function TextField({ label, hint, onChange, ...input }: TextFieldProps) {
  return (
    <Labelled label={label} hint={hint}>
      <Input autoCapitalize="none" {...input} onChange={({ target }) => onChange(target.value)} />
    </Labelled>
  );
}

export function Group({ title, hint, children }: { title: string; hint?: string; children: ReactNode }) {
  return (
    <fieldset className="group">
      <legend>{title}</legend>
      {hint && <p className="faint">{hint}</p>}
      {children}
    </fieldset>
  );
}

interface ChoicesProps<Value> {
  label: string;
  options: { value: Value; title: string; hint: string }[];
  value?: Value;
  onChange?: (value: Value) => void;
}

/** Radio buttons for a choice whose consequences need a sentence each. */
export function Choices<Value>({ label, options, value, onChange }: ChoicesProps<Value>) {
  return (
    <Radio.Group
      className="choices"
      aria-label={label}
      value={value}
      onChange={(event) => onChange?.(event.target.value as Value)}
    >
      {options.map((option) => (
        <Radio key={option.title} value={option.value}>
          <strong>{option.title}</strong> <small>{option.hint}</small>
        </Radio>
      ))}
    </Radio.Group>
  );
}

/** A list of words that are typed. A Chinese keyboard gives its own commas. */
export function Words(props: SelectProps<string[]>) {
  return <Select mode="tags" tokenSeparators={[',', '，', '、']} notFoundContent={null} {...props} />;
}

export function RolesSelect(props: SelectProps<string[]>) {
  const t = useConsoleText();
  const roleNames = useRoleNames();
  const { data = [] } = useQuery({ queryKey: ['admin', 'roles'], queryFn: () => api.get('/admin/roles') });
  return (
    <Words
      placeholder={t('everyone')}
      showSearch={{ optionFilterProp: ['label', 'value'] }}
      options={data.map((role) => ({ value: role, label: roleNames([role]) }))}
      {...props}
    />
  );
}

/** A secret can be replaced, but never read back. */
export function SecretInput({ stored, ...input }: InputProps & { stored: boolean }) {
  const t = useConsoleText();
  return <Input.Password autoComplete="new-password" placeholder={stored ? t('secretKept') : undefined} {...input} />;
}

export function useRules() {
  const t = useConsoleText();
  const required = { required: true, whitespace: true };
  return {
    required: [required],
    code: [required, { pattern: /^[A-Za-z][\w-]*$/, message: t('codeRule') }],
    address: [required, { pattern: /^\s*https?:\/\/\S+\s*$/i, message: t('addressRule') }],
  };
}

/** Whether a stored credential may follow a change of address. */
export const sameOrigin = (a: string, b: string) => URL.parse(a)?.origin === URL.parse(b)?.origin;
