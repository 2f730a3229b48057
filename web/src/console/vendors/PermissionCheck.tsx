import { useMutation } from '@tanstack/react-query';
import { AutoComplete, Form, Input } from 'antd';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { useRequired } from '../../ui/rules';
import type { Connection } from '../connections/queries';
import { FormPanel } from '../kit/Panel';
import { useVendorText } from './text';

type Check = Schemas['PermissionCheck'];

const forms = ['AR_receivable', 'SAL_SaleOrder', 'PUR_PurchaseOrder', 'BD_Customer'];
const tones = { held: 'good', skipped: 'bad', unclear: 'warn' } as const;

export function PermissionCheck({ connection, onClose }: { connection: Connection; onClose: () => void }) {
  const t = useVendorText();
  const required = useRequired();
  const [form] = Form.useForm<Check>();
  const check = useMutation({
    mutationFn: (body: Check) =>
      api.post('/admin/connections/{code}/check-permissions', { params: { path: { code: connection.code } }, body }),
  });
  return (
    <FormPanel
      title={t('check.title')}
      form={form}
      initial={{ form: forms[0] }}
      save={check}
      saveLabel={t('check.run')}
      warning={
        check.isSuccess && (
          <Note tone={tones[check.data.finding]}>{t(`check.${check.data.finding}`, check.variables)}</Note>
        )
      }
      onClose={onClose}
    >
      <p className="dialog-description">{t('check.intro')}</p>
      <div className="pair">
        <Form.Item name="form" label={t('check.form')} rules={required}>
          <AutoComplete options={forms.map((value) => ({ value }))} />
        </Form.Item>
        <Form.Item name="number" label={t('check.number')} rules={required}>
          <Input />
        </Form.Item>
      </div>
      {(['allowed', 'barred'] as const).map((name) => (
        <Form.Item key={name} name={name} label={t(`check.${name}`)} rules={required}>
          <Input />
        </Form.Item>
      ))}
    </FormPanel>
  );
}
