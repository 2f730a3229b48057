import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { Workflow } from 'lucide-react';
import { lazy, Suspense } from 'react';
import { Link } from 'react-router';
import { api } from '../api/client';
import { useSources } from '../chat/Sources';
import { StoredProposal } from '../proposal/ProposalCard';
import { refreshProposal } from '../proposal/queries';
import { useProposalText } from '../proposal/text';
import { Badge, Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { refreshRun, type Run, useRun } from './queries';
import { StepLine } from './StepLine';
import { useFlowText } from './text';

const Questions = lazy(() => import('./Questions'));

const tones = { running: 'info', asking: 'seal', waiting: 'seal', done: 'good', stopped: 'warn' } as const;

/** A flow's run with its proposals, drawn only from what is stored, and kept current. */
export function RunCard({ id }: { id: string }) {
  return <Loaded query={useRun(id)}>{(run) => <RunView run={run} />}</Loaded>;
}

function RunView({ run }: { run: Run }) {
  const t = useFlowText();
  const words = useProposalText();
  const { conversation, open } = useSources();
  const { id, state, steps, problem } = run;
  const proposals = [...new Set(steps.flatMap((step) => step.proposals ?? []))];
  const stop = useMutation({
    mutationFn: () => api.post('/flow-runs/{id}/stop', { params: { path: { id } } }),
    onSettled: () => Promise.all([refreshRun(id), ...proposals.map(refreshProposal)]),
  });
  const stopButton = (
    <Button loading={stop.isPending} onClick={() => stop.mutate()}>
      {t('stop')}
    </Button>
  );
  return (
    <section className="flow-run" aria-label={run.name}>
      <div className="proposal sheet">
        <div className="proposal-head">
          <strong>
            <Workflow />
            {run.name}
          </strong>
          <span aria-live="polite">
            <Badge tone={tones[state]}>{t(`state.${state}`)}</Badge>
          </span>
          {run.client && <span className="proposal-client">{words('byClient', { client: run.client })}</span>}
          {!conversation && run.conversation && (
            <Link to={`/conversations/${run.conversation}`}>{words('conversation')}</Link>
          )}
          <Time at={run.createdAt} />
        </div>
        <div className="flow-body">
          <ol className="flow-steps">
            {steps.map(({ source, ...step }, index) => (
              <StepLine
                key={index}
                step={step}
                aside={
                  conversation &&
                  source && (
                    <Button type="link" size="small" onClick={() => open(source)}>
                      {t('source')}
                    </Button>
                  )
                }
              />
            ))}
          </ol>
          {state === 'stopped' &&
            (problem?.code === 'flow_cancelled' ? (
              <Note>{t('stopped')}</Note>
            ) : (
              <Problem error={problem} tone="warn" after={t('stopped')} />
            ))}
          <Problem error={stop.error} />
          <Suspense>{state === 'asking' && <Questions run={run} stop={stopButton} />}</Suspense>
          {state === 'running' && <div className="item-actions">{stopButton}</div>}
        </div>
      </div>
      {proposals.map((proposal) => (
        <StoredProposal key={proposal} id={proposal} inConversation />
      ))}
    </section>
  );
}
