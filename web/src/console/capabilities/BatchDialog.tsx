import { App, Button, Segmented } from 'antd';
import { useState } from 'react';
import { Link, useLocation } from 'react-router';
import { ApiError } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { useCommonText } from '../../ui/text';
import { useChange } from '../kit/change';
import { Labelled, RolesSelect } from '../kit/fields';
import { Panel } from '../kit/Panel';
import { useConsoleText } from '../text';
import { Operation, Reach, RiskBadge } from './badges';
import type { Selection } from './BulkBar';
import { addressOf, isRelaxed, neverRuns, type Review, type Risk, risks, sendVerdicts, type Summary } from './queries';
import { useCapabilityText } from './text';

export type Verb = 'publish' | 'withdraw' | 'setRisk' | 'setRoles';

const concerns = {
  unscoped: ({ review }: Summary) => review.scope.kind === 'all' && !neverRuns(review.risk),
  unreviewed: ({ reviewed }: Summary) => !reviewed,
  returned: ({ returned }: Summary) => returned,
  relaxed: ({ review, suggestedRisk }: Summary) => isRelaxed(review.risk, suggestedRisk),
  live: ({ status }: Summary) => status === 'published',
};

const concernsOf: Record<Verb, (keyof typeof concerns)[]> = {
  publish: ['unscoped', 'unreviewed', 'returned', 'relaxed'],
  withdraw: [],
  setRisk: ['relaxed', 'live'],
  setRoles: ['live'],
};

const newStatus = { publish: 'published', withdraw: 'withdrawn', setRisk: undefined, setRoles: undefined } as const;

/** Shows every capability as the batch would leave it, and sends exactly that. */
export function BatchDialog({ verb, selection, onClose }: { verb: Verb; selection: Selection; onClose: () => void }) {
  const t = useCapabilityText();
  const common = useCommonText();
  const shared = useConsoleText();
  const { message } = App.useApp();
  const { search } = useLocation();
  const [labels, setLabels] = useState<Partial<Review>>(verb === 'setRoles' ? { roles: [] } : {});
  const rows = [...selection.seen.values()].map((row) => ({ ...row, review: { ...row.review, ...labels } }));
  const count = rows.length;

  const send = useChange(
    () =>
      sendVerdicts(
        rows.map(({ code, version, status, review }) => ({ code, version, review, status: newStatus[verb] ?? status })),
      ),
    () => {
      selection.clear();
      void message.success(t('batch.done', { count }));
    },
  );
  const culprit = send.error instanceof ApiError && selection.seen.get(send.error.params?.capability ?? '');

  const footer = (
    <>
      <Problem
        error={send.error}
        after={culprit ? t('batch.failed', { title: culprit.title }) : undefined}
        action={
          culprit && (
            <div className="row">
              <Link to={addressOf(culprit.code, search)} target="_blank">
                {t('batch.open')}
              </Link>
              <Button
                size="small"
                onClick={() => {
                  selection.mark([culprit], false);
                  send.reset();
                }}
              >
                {t('batch.leaveOut')}
              </Button>
            </div>
          )
        }
      />
      <div className="row">
        <Button className="pushed" onClick={onClose}>
          {common('cancel')}
        </Button>
        <Button
          type="primary"
          danger={verb === 'withdraw'}
          disabled={verb === 'setRisk' && !labels.risk}
          loading={send.isPending}
          onClick={() => send.mutate()}
        >
          {t(verb)}
        </Button>
      </div>
    </>
  );

  return (
    <Panel wide title={t(`batch.${verb}`, { count })} footer={footer} onClose={onClose}>
      {verb === 'setRisk' && (
        <Labelled label={t('risk')}>
          <Segmented<Risk | ''>
            block
            aria-label={t('risk')}
            options={risks.map((value) => ({ value, label: common(`risk.${value}`) }))}
            value={labels.risk ?? ''}
            onChange={(risk) => risk && setLabels({ risk })}
          />
        </Labelled>
      )}
      {verb === 'setRoles' && (
        <Labelled label={shared('roles')}>
          <RolesSelect value={labels.roles} onChange={(roles) => setLabels({ roles })} />
        </Labelled>
      )}
      <div className="stack">
        <div className="figures">
          {risks.map((risk) => (
            <span key={risk}>
              <strong>{rows.filter(({ review }) => review.risk === risk).length}</strong> {common(`risk.${risk}`)}
            </span>
          ))}
        </div>
        {verb === 'withdraw' && <Note tone="warn">{t('batch.withdrawn')}</Note>}
        {concernsOf[verb].map((concern) => {
          const count = rows.filter(concerns[concern]).length;
          return (
            count > 0 && (
              <Note key={concern} tone="warn">
                {t(`batch.${concern}`, { count })}
              </Note>
            )
          );
        })}
        <ul className="lines batch" aria-label={t('batch.list')} tabIndex={0}>
          {rows.map(({ code, title, operation, review }) => (
            <li key={code}>
              <div>
                <p className="clipped">{title}</p>
                <p className="clipped">{operation && <Operation>{operation}</Operation>}</p>
              </div>
              <RiskBadge review={review} />
              <Reach review={review} />
            </li>
          ))}
        </ul>
      </div>
    </Panel>
  );
}
