import { App, Button, Form, Input } from 'antd';
import { Eraser } from 'lucide-react';
import { useState } from 'react';
import { api } from '../../api/client';
import { FormDialog } from '../../ui/FormDialog';
import { useChange } from '../kit/change';
import { Group } from '../kit/fields';
import type { Member } from './queries';
import { useMemberText } from './text';

export function Erasure({ member: { id, name, login } }: { member: Member }) {
  const t = useMemberText();
  const { message } = App.useApp();
  const [asking, setAsking] = useState(false);
  const erase = useChange(
    (body: { login: string }) => api.post('/admin/members/{id}/erasure', { params: { path: { id } }, body }),
    ({ conversations, proposals, entries }) => message.success(t('erase.done', { conversations, proposals, entries })),
  );
  return (
    <Group title={t('erase.group')} hint={t('erase.hint')}>
      <div>
        <Button danger icon={<Eraser />} onClick={() => setAsking(true)}>
          {t('erase.action')}
        </Button>
      </div>
      {asking && (
        <FormDialog
          danger
          title={t('erase.title', { name })}
          description={t('erase.effect')}
          submitText={t('erase.action')}
          submit={erase.mutateAsync}
          onClose={() => setAsking(false)}
        >
          <Form.Item
            name="login"
            label={t('erase.confirm', { login })}
            validateTrigger="onBlur"
            rules={[{ required: true, type: 'enum', enum: [login], message: t('erase.mismatch') }]}
          >
            <Input autoFocus autoCapitalize="none" autoComplete="off" />
          </Form.Item>
        </FormDialog>
      )}
    </Group>
  );
}
