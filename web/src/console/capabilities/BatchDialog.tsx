import { App, Button, Segmented } from 'antd';
import { useState } from 'react';
import { Link, useLocation } from 'react-router';
import { ApiError } from '../../api/client';
import { Badge, Note } from '../../ui/Note';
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

/** These are marked and listed first, where a long batch would hide them. */
const rareConcerns = ['returned', 'relaxed'] as const;
const rowsPerStep = 100;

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
  const [limit, setLimit] = useState(rowsPerStep);
  const flagsOf = (row: Summary) =>
    rareConcerns.filter((name) => concernsOf[verb].includes(name) && concerns[name](row));
  const listed = rows.toSorted((a, b) => flagsOf(b).length - flagsOf(a).length).slice(0, limit);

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
          {listed.map((row) => (
            <li key={row.code}>
              <div>
                <p className="clipped">{row.title}</p>
                <p className="clipped">{row.operation && <Operation>{row.operation}</Operation>}</p>
              </div>
              {flagsOf(row).map((name) => (
                <Badge key={name} tone="warn">
                  {t(name === 'returned' ? 'status.returned' : 'batch.lowered')}
                </Badge>
              ))}
              <RiskBadge review={row.review} />
              <Reach review={row.review} />
            </li>
          ))}
        </ul>
        {count > limit && (
          <Button type="text" onClick={() => setLimit(limit + rowsPerStep)}>
            {common('more')} ({count - limit})
          </Button>
        )}
      </div>
    </Panel>
  );
}
