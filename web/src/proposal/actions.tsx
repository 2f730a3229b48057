import { Button, type ButtonProps, Checkbox } from 'antd';
import { Pencil, RefreshCw, Search, Stamp } from 'lucide-react';
import { useState } from 'react';
import { useTimeFormat } from '../ui/time';
import { type Deciding, type Decision, goesAlong, isReady, isUndecided, type Item } from './queries';
import { useProposalText } from './text';

type DecisionProps = Decision & ButtonProps & { deciding: Deciding };

/** A button that makes a decision, and shows that it is under way. */
export function DecisionButton({ deciding, verb, items, disabled, ...button }: DecisionProps) {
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
      disabled={disabled === true || (isPending && !mine)}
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

/** Applies items. If the first has a consequence to acknowledge, that revision must be ticked first. */
function ApplyButton(props: Omit<DecisionProps, 'verb'>) {
  const t = useProposalText();
  const [{ id, revision, confirm }] = props.items;
  const [ticked, setTicked] = useState<string>();
  const seen = `${id}.${revision}`;
  return (
    <>
      {confirm && (
        <Checkbox
          className="acknowledge"
          checked={ticked === seen}
          onChange={({ target }) => setTicked(target.checked ? seen : undefined)}
        >
          {t('acknowledge')}
        </Checkbox>
      )}
      <DecisionButton {...props} verb="apply" disabled={!!confirm && ticked !== seen} />
    </>
  );
}

interface ActionsProps {
  item: Item;
  /** Absent for someone else's item, where only recording what happened is possible. */
  deciding?: Deciding;
  onSettle: () => void;
  /** Absent if the item cannot be edited. */
  onEdit?: () => void;
}

export function ItemActions({ item, deciding, onSettle, onEdit }: ActionsProps) {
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
  if (!deciding || !isUndecided(item)) return null;
  const decision = { deciding, items: [item] satisfies Decision['items'] };
  return (
    <div className="item-actions">
      <p className="faint">{t('expires', { at: format(item.expiresAt) })}</p>
      {onEdit && (
        <Button icon={<Pencil />} disabled={deciding.isPending} onClick={onEdit}>
          {t('edit.open')}
        </Button>
      )}
      <DecisionButton {...decision} verb="discard">
        {t('discard')}
      </DecisionButton>
      {(item.state === 'stale' || item.mark === 'invalid') && (
        <DecisionButton
          {...decision}
          verb="preview"
          type={item.state === 'stale' ? 'primary' : 'default'}
          icon={<RefreshCw />}
        >
          {t('previewAgain')}
        </DecisionButton>
      )}
      {isReady(item) && (
        <ApplyButton {...decision}>{t(item.kind === 'delete' ? 'confirmDelete' : 'confirm')}</ApplyButton>
      )}
    </div>
  );
}

export const some = (items: Item[]): items is Decision['items'] => items.length > 0;
const several = (items: Item[]): items is Decision['items'] => items.length > 1;

export function AllActions({ items, deciding }: { items: Item[]; deciding: Deciding }) {
  const t = useProposalText();
  const undecided = items.filter(isUndecided);
  const low = undecided.filter(goesAlong);
  if (!several(undecided)) return null;
  return (
    <div className="item-actions">
      <p className="faint">{undecided.some((item) => isReady(item) && !goesAlong(item)) && t('alone')}</p>
      <DecisionButton deciding={deciding} verb="discard" items={undecided}>
        {t(undecided.length < items.length ? 'discardRest' : 'discardAll')}
      </DecisionButton>
      {several(low) && (
        <DecisionButton deciding={deciding} verb="apply" items={low}>
          {t(low.length === undecided.length ? 'confirmAll' : 'confirmLow', { count: low.length })}
        </DecisionButton>
      )}
    </div>
  );
}

/** A flow's writes go in their order: the next low-impact ones together, and any other by itself. */
export function FlowActions({ items, deciding }: { items: Item[]; deciding: Deciding }) {
  const t = useProposalText();
  const [next, ...rest] = items.filter(({ state }) => state === 'pending');
  if (!next) return null;
  const alone = [next, ...rest].findIndex((item) => !goesAlong(item));
  const along = alone < 0 ? rest : rest.slice(0, Math.max(alone - 1, 0));
  const count = along.length + 1;
  const single =
    rest.length > 0 ? t('confirmNext', { title: next.title, number: items.indexOf(next) + 1 }) : t('confirm');
  return (
    <div className="item-actions">
      <p className="faint">{alone >= 0 && rest.length > 0 && t('alone')}</p>
      <DecisionButton deciding={deciding} verb="discard" items={[next, ...rest]}>
        {t('stopFlow')}
      </DecisionButton>
      {isReady(next) && (
        <ApplyButton key={next.id} deciding={deciding} items={[next, ...along]}>
          {count > 1 ? t(alone < 0 ? 'confirmAll' : 'confirmLow', { count }) : single}
        </ApplyButton>
      )}
    </div>
  );
}
