import { Button, type ButtonProps } from 'antd';
import { RefreshCw, Search, Stamp } from 'lucide-react';
import type { ReactNode } from 'react';
import { Badge, Note, type Tone } from '../ui/Note';
import { useCommonText } from '../ui/text';
import { useTimeFormat } from '../ui/time';
import { Changes } from './Changes';
import { Outcome } from './Outcome';
import type { Deciding, Decision, Item } from './queries';
import { useProposalText } from './text';

const stateTones: Record<Item['state'], Tone> = {
  pending: 'seal',
  executing: 'info',
  applied: 'good',
  failed: 'bad',
  unknown: 'warn',
  stale: 'warn',
  discarded: 'neutral',
  expired: 'neutral',
};

/** One write: what, where, with which values, and where it stands. Its children are what can be done about it. */
export function ItemView({ item, children }: { item: Item; children: ReactNode }) {
  const t = useProposalText();
  const common = useCommonText();
  const undecided = item.state === 'pending' || item.state === 'stale';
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
          <p className="item-where">
            {item.connection}
            {item.subject && (
              <>
                {' '}
                ›{' '}
                <strong>
                  <bdi>{item.subject}</bdi>
                </strong>
              </>
            )}
          </p>
        </div>
        <div className="row" aria-live="polite">
          {undecided && <Badge tone={item.kind === 'delete' ? 'bad' : 'neutral'}>{common(`kind.${item.kind}`)}</Badge>}
          {undecided && item.impact !== 'low' && (
            <Badge tone={item.impact === 'high' ? 'warn' : 'bad'}>{common(`impact.${item.impact}`)}</Badge>
          )}
          {item.state === 'applied' ? (
            <span className="seal">{t('seal')}</span>
          ) : (
            <Badge tone={stateTones[item.state]}>{t(`state.${item.state}`)}</Badge>
          )}
        </div>
      </div>
      <Changes item={item} />
      {undecided && item.consequences.map((consequence) => <Note key={consequence}>{consequence}</Note>)}
      {undecided && item.duplicate && <Note tone="warn">{t('duplicate')}</Note>}
      <Outcome item={item} />
      {children}
    </div>
  );
}

/** A button that makes a decision, and shows that it is under way. */
export function DecisionButton({ deciding, verb, items, ...button }: Decision & ButtonProps & { deciding: Deciding }) {
  const { isPending, variables } = deciding;
  const mine =
    isPending &&
    variables.verb === verb &&
    variables.items.length === items.length &&
    variables.items[0].id === items[0].id;
  return (
    <Button
      {...(verb === 'apply' && { className: 'countersign', type: 'primary', icon: <Stamp /> })}
      {...button}
      loading={mine}
      disabled={isPending && !mine}
      onClick={(event) => {
        // The second half of a double click may land on a button that has only just appeared.
        if (event.detail > 1) return;
        // The button is about to go, and would take the keyboard's place with it.
        event.currentTarget.closest<HTMLElement>('.item, .proposal')?.focus({ preventScroll: true });
        deciding.mutate({ verb, items });
      }}
    />
  );
}

interface ActionsProps {
  item: Item;
  /** Absent for someone else's item, where only recording what happened is possible. */
  deciding?: Deciding;
  onSettle: () => void;
}

export function ItemActions({ item, deciding, onSettle }: ActionsProps) {
  const t = useProposalText();
  const format = useTimeFormat();
  if (item.state === 'unknown') {
    const lookedUp =
      deciding?.isSuccess && deciding.variables.verb === 'lookup' && deciding.variables.items[0].id === item.id;
    return (
      <div className="item-actions">
        <p className="faint" role="status">
          {lookedUp && t('inconclusive')}
        </p>
        {deciding && item.canLookUp && (
          <DecisionButton deciding={deciding} verb="lookup" items={[item]} icon={<Search />}>
            {t('lookUp')}
          </DecisionButton>
        )}
        <Button onClick={onSettle}>{t('settle.title')}</Button>
      </div>
    );
  }
  if (!deciding || (item.state !== 'pending' && item.state !== 'stale')) return null;
  const decision = { deciding, items: [item] satisfies Decision['items'] };
  return (
    <div className="item-actions">
      <p className="faint">{t('expires', { at: format(item.expiresAt) })}</p>
      <DecisionButton {...decision} verb="discard">
        {t('discard')}
      </DecisionButton>
      {item.state === 'stale' ? (
        <DecisionButton key="preview" {...decision} verb="preview" type="primary" icon={<RefreshCw />}>
          {t('previewAgain')}
        </DecisionButton>
      ) : (
        <DecisionButton key="apply" {...decision} verb="apply">
          {t(item.kind === 'delete' ? 'confirmDelete' : 'confirm')}
        </DecisionButton>
      )}
    </div>
  );
}
