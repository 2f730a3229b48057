import { Form, Input, Radio } from 'antd';
import { api, type Schemas } from '../api/client';
import { FormDialog } from '../ui/FormDialog';
import { useRequired } from '../ui/rules';
import type { Item } from './queries';
import { useProposalText } from './text';

interface SettleProps {
  proposalId: string;
  item: Item;
  onDone: () => unknown;
  onClose: () => void;
}

export function Settle({ proposalId, item, onDone, onClose }: SettleProps) {
  const t = useProposalText();
  const required = useRequired();
  const params = { path: { id: proposalId, item: item.id } };
  return (
    <FormDialog<Schemas['Finding']>
      title={t('settle.title')}
      description={item.title}
      submitText={t('settle.submit')}
      onClose={onClose}
      submit={(body) => api.post('/proposals/{id}/items/{item}/settle', { params, body }).then(onDone)}
    >
      <Form.Item name="happened" label={t('settle.question', { connection: item.connection })} rules={required}>
        <Radio.Group
          options={[
            { value: true, label: t('settle.happened') },
            { value: false, label: t('settle.notHappened') },
          ]}
        />
      </Form.Item>
      <Form.Item name="note" label={t('settle.note')} rules={required}>
        <Input.TextArea rows={3} />
      </Form.Item>
    </FormDialog>
  );
}
