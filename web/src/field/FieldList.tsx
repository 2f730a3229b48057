import { Button, Checkbox, Input, Switch } from 'antd';
import { Plus, X } from 'lucide-react';
import { useId, useRef } from 'react';
import { flushSync } from 'react-dom';
import { type JsonRecord, toText } from '../api/json';
import { Choice, GroupToggle } from './choices';
import { Files } from './Files';
import { type Field, type Issues, linesOf, type Services, valueOf, type WidgetProps } from './model';
import { useFieldText, useIssueWords } from './text';
import { TypedInput } from './TypedInput';
import '../form/form.css';
import './field.css';

interface Props extends Services {
  /** The fields that are visible, in the member's language. */
  fields: Field[];
  values: JsonRecord | undefined;
  onChange: (name: string, value: unknown) => void;
  issues?: Issues;
  disabled?: boolean;
  /** The names of fields that depend on an answer which has changed. */
  stale?: string[];
  onConfirm?: (name: string) => void;
  /** The line items that these are one line of. */
  within?: string;
}

/** The controls of some fields, each with its label, help and issue. */
export function FieldList({ fields, ...rest }: Props) {
  return (
    <div className="schema-form field-list">
      {fields.map((field) => (
        <FieldView key={field.name} field={field} {...rest} />
      ))}
    </div>
  );
}

type FieldProps = Omit<Props, 'fields'> & { field: Field };

function FieldView(props: FieldProps) {
  const { field, values, onChange, issues, disabled, stale, onConfirm, within, ...services } = props;
  const { name, type, label, required, help } = field;
  const t = useFieldText();
  const words = useIssueWords();
  const id = useId();
  const issue = valueOf(issues, name);
  const isStale = stale?.includes(name);
  const widget: WidgetProps = {
    field,
    path: within ? `${within}.${name}` : name,
    value: valueOf(values, name),
    onChange: (value) => onChange(name, value),
    services,
    control: { id, disabled, 'aria-required': required, 'aria-invalid': !!issue, 'aria-describedby': `${id}-help` },
  };
  return (
    <div className="control field" data-type={type} data-issue={issue?.code}>
      <label id={`${id}-label`} htmlFor={id} data-required={required}>
        {label}
      </label>
      {type === 'line-items' ? <Lines {...widget} issues={issues} /> : <Widget {...widget} />}
      <div id={`${id}-help`} className="field-help">
        {help && <p className="faint">{help}</p>}
        {issue && !(isStale && issue.code === 'stale') && <p className="control-problem">{words(issue)}</p>}
        {type === 'switch' && issue?.code === 'required' && (
          <Button size="small" onClick={() => onChange(name, false)}>
            {t('keepOff')}
          </Button>
        )}
        {isStale && (
          <p className="field-stale">
            {t('issue.stale')}
            <Button size="small" disabled={disabled} aria-describedby={`${id}-label`} onClick={() => onConfirm?.(name)}>
              {t('confirm')}
            </Button>
          </p>
        )}
      </div>
    </div>
  );
}

function Widget(props: WidgetProps) {
  const { field, value, onChange, control } = props;
  const text = {
    ...control,
    value: toText(value ?? ''),
    placeholder: field.placeholder,
    status: control['aria-invalid'] ? ('error' as const) : undefined,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  switch (field.type) {
    case 'text':
      return <Input {...text} autoComplete="off" />;
    case 'textarea':
      return <Input.TextArea {...text} autoSize={{ minRows: 3, maxRows: 12 }} />;
    case 'select':
      return <Choice {...props} />;
    case 'checkbox':
      return <Checkbox {...control} checked={value === true} onChange={({ target }) => onChange(target.checked)} />;
    case 'switch':
      return <Switch {...control} checked={value === true} onChange={(on) => onChange(on)} />;
    case 'group-toggle':
      return <GroupToggle {...props} />;
    case 'attachments':
      return <Files {...props} />;
    default:
      return <TypedInput {...props} />;
  }
}

function Lines({ field, value, onChange, control, services, issues = {} }: WidgetProps & { issues?: Issues }) {
  const t = useFieldText();
  const group = useRef<HTMLDivElement>(null);
  const lines = linesOf(value);

  function issuesOf(index: number) {
    const prefix = `${field.name}.${index}.`;
    const own = Object.entries(issues).filter(([name]) => name.startsWith(prefix));
    return Object.fromEntries(own.map(([name, issue]) => [name.slice(prefix.length), issue]));
  }

  function change(next: JsonRecord[], focus: string) {
    flushSync(() => onChange(next));
    group.current?.querySelector<HTMLElement>(focus)?.focus();
  }

  return (
    <div ref={group} className="field-lines" role="group" aria-labelledby={`${control.id}-label`}>
      {lines.map((line, index) => (
        <fieldset key={index} className="control-group field-line">
          <legend>{t('line', { number: index + 1 })}</legend>
          <FieldList
            {...services}
            within={field.name}
            fields={field.fields ?? []}
            values={line}
            issues={issuesOf(index)}
            disabled={control.disabled}
            onChange={(name, next) => onChange(lines.with(index, { ...line, [name]: next }))}
          />
          <Button
            type="text"
            size="small"
            icon={<X />}
            disabled={control.disabled}
            aria-label={t('removeLine', { number: index + 1 })}
            onClick={() => change(lines.toSpliced(index, 1), ':scope > button')}
          />
        </fieldset>
      ))}
      <Button
        type="dashed"
        icon={<Plus />}
        aria-describedby={control['aria-describedby']}
        disabled={control.disabled === true || lines.length >= (field.maxItems ?? Infinity)}
        onClick={() => change([...lines, {}], 'fieldset:last-of-type :is(input, textarea)')}
      >
        {t('addLine')}
      </Button>
    </div>
  );
}
