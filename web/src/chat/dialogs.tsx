import { Form, Input } from 'antd';
import { useNavigate } from 'react-router';
import { api, type Schemas } from '../api/client';
import { FormDialog } from '../ui/FormDialog';
import { useRequired } from '../ui/rules';
import { useCommonText } from '../ui/text';
import { refreshConversations } from './queries';
import { useChatText } from './text';

interface Props {
  conversation: Schemas['Conversation'];
  onClose: () => void;
}

export function Rename({ conversation: { id, title }, onClose }: Props) {
  const t = useChatText();
  const required = useRequired();
  return (
    <FormDialog<Schemas['Renaming']>
      title={t('rename')}
      initial={{ title }}
      onClose={onClose}
      submit={(body) => api.patch('/conversations/{id}', { params: { path: { id } }, body }).then(refreshConversations)}
    >
      <Form.Item name="title" label={t('title')} rules={required}>
        <Input autoComplete="off" />
      </Form.Item>
    </FormDialog>
  );
}

export function Delete({ conversation: { id }, onClose }: Props) {
  const t = useChatText();
  const common = useCommonText();
  const navigate = useNavigate();

  async function remove() {
    await api.delete('/conversations/{id}', { params: { path: { id } } });
    await navigate('/', { replace: true });
    await refreshConversations();
  }

  return (
    <FormDialog
      title={t('delete')}
      description={t('deleteQuestion')}
      submitText={common('delete')}
      danger
      submit={remove}
      onClose={onClose}
    />
  );
}
