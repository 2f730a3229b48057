import { useQuery } from '@tanstack/react-query';
import { api } from '../../api/client';
import { TraceView } from '../../trace/TraceView';
import { Loaded } from '../../ui/states';
import { Time } from '../../ui/time';
import { Fields } from '../../ui/Value';
import { Panel } from '../kit/Panel';
import { useNames } from './names';
import { useOperationsText } from './text';

export function TracePanel({ id, onClose }: { id: string; onClose: () => void }) {
  const t = useOperationsText();
  const names = useNames();
  const query = useQuery({
    queryKey: ['admin', 'trace', id],
    queryFn: () => api.get('/admin/traces/{id}', { params: { path: { id } } }),
  });
  return (
    <Panel title={t('traces.one')} onClose={onClose}>
      <Loaded query={query}>
        {(trace) => (
          <div className="sections">
            <Fields
              fields={[
                { label: t('by.member'), value: trace.memberName },
                { label: t('by.agent'), value: names('agent', { name: trace.agent, title: trace.agentName }) },
                { label: t('by.door'), value: names('door', { name: trace.door }) },
                { label: t('traces.time'), value: <Time at={trace.at} style="second" /> },
              ]}
            />
            <TraceView trace={trace} />
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
