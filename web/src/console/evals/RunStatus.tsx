import { Button, Select } from 'antd';
import { Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { api } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { useTimeFormat } from '../../ui/time';
import { useChange } from '../kit/change';
import type { Run } from './queries';
import { useEvalText } from './text';

interface Props {
  runs: Run[];
  run?: Run;
  onPick: (id: string) => void;
  /** The button that starts one. */
  children: ReactNode;
}

/** How far a run has come, or how it ended. */
export function RunStatus({ runs, run, onPick, children }: Props) {
  const t = useEvalText();
  const time = useTimeFormat('second');
  const stop = useChange((id: string) => api.post('/admin/eval-runs/{id}/stop', { params: { path: { id } } }));
  return (
    <div className="stack">
      <div className="row">
        {children}
        {run?.state === 'running' && (
          <Button icon={<Square />} loading={stop.isPending} onClick={() => stop.mutate(run.id)}>
            {t('stop')}
          </Button>
        )}
        {run && (
          <Select
            className="pushed"
            aria-label={t('runs')}
            popupMatchSelectWidth={false}
            options={runs.map(({ id, at }) => ({ value: id, label: time(at) }))}
            value={run.id}
            onChange={onPick}
          />
        )}
      </div>
      <div role="status" className="stack">
        {run && <Standing run={run} />}
      </div>
      <Problem error={stop.error ?? run?.problem} />
    </div>
  );
}

function Standing({ run: { state, total, passed, failed, skipped } }: { run: Run }) {
  const t = useEvalText();
  const done = passed + failed + skipped;
  if (state === 'running') {
    return (
      <Note tone="info">
        <p>{t('running', { done, total })}</p>
        <progress className="run-progress" aria-label={t('progress')} value={done} max={total} />
      </Note>
    );
  }
  return (
    <Note tone={passed === total ? 'good' : 'warn'}>
      <p>{t('summary', { passed, failed, skipped })}</p>
      {state === 'stopped' && <p>{t('stopped', { done, total })}</p>}
    </Note>
  );
}
