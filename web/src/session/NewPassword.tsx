import { Form, type FormRule, Input } from 'antd';
import { useRequired } from '../ui/rules';
import { useSessionText } from './text';

/** The form items `password` and `repeated`, which must agree. */
export function NewPassword() {
  const t = useSessionText();
  const required = useRequired();
  const agrees: FormRule = (form) => ({
    validator: (_, value) =>
      !value || value === form.getFieldValue('password') ? Promise.resolve() : Promise.reject(new Error(t('mismatch'))),
  });
  return (
    <>
      <Form.Item name="password" label={t('newPassword')} rules={required}>
        <Input type="password" autoComplete="new-password" />
      </Form.Item>
      <Form.Item name="repeated" label={t('repeatPassword')} dependencies={['password']} rules={[...required, agrees]}>
        <Input type="password" autoComplete="new-password" />
      </Form.Item>
    </>
  );
}
