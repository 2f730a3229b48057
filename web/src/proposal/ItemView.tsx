import type { ReactNode } from 'react';
import { RecordLink } from '../app/RecordLink';
import { Badge, type Tone } from '../ui/Note';
import { useCommonText } from '../ui/text';
import { Changes } from './Changes';
import { Outcome } from './Outcome';
import { isUndecided, type Item } from './queries';
import { Remarks } from './Remarks';
import { useProposalText } from './text';

const tones: Record<Item['state'] | 'choose' | 'invalid', Tone> = {
  pending: 'seal',
  choose: 'info',
  invalid: 'bad',
  executing: 'info',
  applied: 'good',
  failed: 'bad',
  unknown: 'warn',
  stale: 'warn',
  discarded: 'neutral',
  expired: 'neutral',
};

export function StateBadge({ item: { state, mark } }: { item: Item }) {
  const t = useProposalText();
  const word = state === 'pending' && (mark === 'choose' || mark === 'invalid') ? mark : state;
  return <Badge tone={tones[word]}>{t(`state.${word}`)}</Badge>;
}

/** One write: what, where, with which values, and where it stands. Its children are what can be done about it. */
export function ItemView({ item, children }: { item: Item; children: ReactNode }) {
  const t = useProposalText();
  const common = useCommonText();
  const undecided = isUndecided(item);
  return (
    <div
      className="item"
      role="group"
      aria-label={[item.title, item.subject].join(' ').trim()}
      tabIndex={-1}
      data-state={item.state}
    >
      <div className="item-head">
        <div>
          <h2>{item.title}</h2>
          <Whereabouts item={item} />
        </div>
        <div className="row" aria-live="polite">
          {undecided && <Badge tone={item.kind === 'delete' ? 'bad' : 'neutral'}>{common(`kind.${item.kind}`)}</Badge>}
          {undecided && item.impact !== 'low' && (
            <Badge tone={item.impact === 'high' ? 'warn' : 'bad'}>{common(`impact.${item.impact}`)}</Badge>
          )}
          {item.state === 'applied' ? <span className="seal">{t('seal')}</span> : <StateBadge item={item} />}
        </div>
      </div>
      <Changes item={item} />
      {undecided && <Remarks item={item} />}
      <Outcome item={item} />
      {children}
    </div>
  );
}

function Whereabouts({ item: { connection, subject, link, kind, state } }: { item: Item }) {
  const t = useProposalText();
  const name = <bdi>{subject ?? t('openRecord')}</bdi>;
  const linked = link && !(kind === 'delete' && state === 'applied');
  return (
    <p className="item-where">
      {connection}
      {(subject ?? linked) && (
        <>
          {' '}
          › <strong>{linked ? <RecordLink href={link}>{name}</RecordLink> : name}</strong>
        </>
      )}
    </p>
  );
}
