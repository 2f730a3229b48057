import { useQuery } from '@tanstack/react-query';
import { Form, Input } from 'antd';
import { api } from '../api/client';
import { Dialog } from '../ui/Dialog';
import { FormDialog } from '../ui/FormDialog';
import { Loaded } from '../ui/states';
import { mark, type TurnPath } from './marks';
import { useTraceText } from './text';
import { TraceView } from './TraceView';

interface Props {
  path: TurnPath;
  onClose: () => void;
}

export function OwnTrace({ path, onClose }: Props) {
  const t = useTraceText();
  const query = useQuery({
    queryKey: ['trace', path],
    queryFn: () => api.get('/conversations/{id}/turns/{turn}/trace', { params: { path } }),
  });
  return (
    <Dialog title={t('title')} width={600} onCancel={onClose}>
      <Loaded query={query}>
        {(trace) => (
          <div className="stack">
            <TraceView trace={trace} />
            <p className="faint">
              {t('reference')} <code>{trace.id}</code>
            </p>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

export function MarkDialog({ path, onClose }: Props) {
  const t = useTraceText();
  return (
    <FormDialog<{ note?: string }>
      title={t('mark.title')}
      description={t('mark.shares')}
      submitText={t('mark.submit')}
      submit={({ note }) => mark(path, note)}
      onClose={onClose}
    >
      <Form.Item name="note" label={t('mark.note')}>
        <Input.TextArea rows={3} />
      </Form.Item>
    </FormDialog>
  );
}
