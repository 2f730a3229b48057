import { Form, Input, Select } from 'antd';
import type { Rule } from 'antd/es/form';
import type { Schemas } from '../api/client';
import { useLanguage } from '../i18n';

/** Returns a function that picks an adapter's words in the member's language, or else in the other. */
export function useAdapterWords() {
  const language = useLanguage();
  return (text?: Schemas['Text']) => text?.[language] ?? text?.en ?? text?.zh ?? '';
}

interface Props {
  field: Schemas['AdapterField'];
  /** The part of the form's values that holds it. */
  under?: string;
  /** What stands in place of a value that is stored and need not be typed again. */
  kept?: string;
  rules?: Rule[];
}

/** One input of a form that an adapter describes. */
export function AdapterField({ field, under, kept, rules = [] }: Props) {
  const words = useAdapterWords();
  const { name, kind, choices } = field;
  const required = !!field.required && !kept && !field.default;
  const placeholder = kept ?? field.default;
  const control = () => {
    if (choices) return <Select allowClear placeholder={placeholder} options={choices.map((value) => ({ value }))} />;
    // "new-password" keeps the browser from filling in the Countersign password.
    if (kind === 'secret') return <Input.Password autoComplete="new-password" placeholder={placeholder} />;
    if (kind === 'json')
      return <Input.TextArea className="json-text" autoSize spellCheck={false} placeholder={placeholder} />;
    return <Input autoComplete="off" autoCapitalize="none" inputMode={kind && 'url'} placeholder={placeholder} />;
  };
  return (
    <Form.Item
      name={under ? [under, name] : name}
      label={words(field.label)}
      extra={words(field.help) || undefined}
      rules={[{ required }, ...rules]}
    >
      {control()}
    </Form.Item>
  );
}
