import { Button, Checkbox, Input, Progress, Select } from 'antd';
import { ChevronDown, RefreshCw, Search } from 'lucide-react';
import { memo, type ReactNode, useCallback, useDeferredValue, useState } from 'react';
import { toJson } from '../api/json';
import { Note } from '../ui/Note';
import { useFailureWords } from '../ui/Problem';
import { DecisionButton, some } from './actions';
import { ChangesInBrief } from './Changes';
import { StateBadge } from './ItemView';
import { type Deciding, goesAlong, isReady, isUndecided, type Item } from './queries';
import { useProposalText } from './text';
import './long.css';

const groups = [
  'ready',
  'attention',
  'stale',
  'executing',
  'applied',
  'failed',
  'unknown',
  'discarded',
  'expired',
] as const;
type Group = (typeof groups)[number];

function groupOf(item: Item): Group {
  if (item.state !== 'pending') return item.state;
  return goesAlong(item) && item.mark === 'ready' && !item.duplicate ? 'ready' : 'attention';
}

function tally(items: Item[]) {
  return groups
    .map((group) => ({ group, count: items.filter((item) => groupOf(item) === group).length }))
    .filter(({ count }) => count > 0);
}

const wordsOf = ({ title, subject, target, changes, looks = {} }: Item) =>
  toJson([
    title,
    subject,
    target.map(({ value }) => value),
    changes.map(({ label, before, after }) => [label, before, after]),
    Object.values(looks).map(({ names = {} }) => Object.values(names)),
  ]).toLowerCase();

// A selection is of a revision, so an item that changes falls out of it.
const keyOf = ({ id, revision }: Item) => `${id}.${revision}`;

function toggled(keys: Set<string>, changed: string[], on: boolean) {
  const next = new Set(keys);
  for (const key of changed) next[on ? 'add' : 'delete'](key);
  return next;
}

interface Props {
  items: Item[];
  deciding: Deciding;
  failure: ReactNode;
  /** Draws one item in full. */
  whole: (item: Item) => ReactNode;
}

/** A draft of many items: a row for each, to filter, select and decide on together. */
export function LongDraft({ items, deciding, failure, whole }: Props) {
  const t = useProposalText();
  const [group, setGroup] = useState<Group | 'all'>('all');
  const [typed, setTyped] = useState('');
  const [keys, setKeys] = useState(new Set<string>());
  const [opened, setOpened] = useState(new Set<string>());
  const select = useCallback((item: Item, on: boolean) => setKeys((keys) => toggled(keys, [keyOf(item)], on)), []);
  const open = useCallback((item: Item, on: boolean) => setOpened((ids) => toggled(ids, [item.id], on)), []);

  const words = useDeferredValue(typed).toLowerCase().split(/\s+/).filter(Boolean);
  const shown = items.filter(
    (item) => (group === 'all' || groupOf(item) === group) && words.every((word) => wordsOf(item).includes(word)),
  );
  const selectable = shown.filter(isUndecided);
  const selected = items.filter((item) => isUndecided(item) && keys.has(keyOf(item)));
  const allSelected = selectable.length > 0 && selectable.every((item) => keys.has(keyOf(item)));
  const namesakes = new Map<string | undefined, number>();
  for (const { subject } of items) namesakes.set(subject, (namesakes.get(subject) ?? 0) + 1);
  const counts = tally(items);
  const filters =
    counts.some((count) => count.group === group) || group === 'all' ? counts : [...counts, { group, count: 0 }];
  const oneTitle = items.every(
    ({ title, connection }) => title === items[0]?.title && connection === items[0].connection,
  );

  return (
    <>
      <div className="long-tools">
        {oneTitle && items[0] && (
          <h2>
            {items[0].title} <span className="faint">{items[0].connection}</span>
          </h2>
        )}
        <Checkbox
          checked={allSelected}
          indeterminate={!allSelected && selected.length > 0}
          disabled={selectable.length === 0}
          onChange={({ target }) => setKeys(target.checked ? toggled(keys, selectable.map(keyOf), true) : new Set())}
        >
          {selected.length > 0 ? t('long.selected', { count: selected.length }) : t('long.selectShown')}
        </Checkbox>
        <Input
          allowClear
          prefix={<Search />}
          aria-label={t('long.search')}
          placeholder={t('long.search')}
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
        />
        <Select
          aria-label={t('long.filter')}
          value={group}
          onChange={setGroup}
          options={[{ group: 'all' as const, count: items.length }, ...filters].map(({ group, count }) => ({
            value: group,
            label: t('long.count', { group: t(`long.group.${group}`), number: count }),
          }))}
        />
      </div>
      <ul className="long-rows" tabIndex={-1}>
        {shown.map((item) => (
          <li key={item.id}>
            <Row
              item={item}
              titled={!oneTitle}
              named={!!item.subject && namesakes.get(item.subject) === 1}
              selected={keys.has(keyOf(item))}
              opened={opened.has(item.id)}
              onSelect={select}
              onOpen={open}
            />
            {opened.has(item.id) && whole(item)}
          </li>
        ))}
        {shown.length === 0 && <li className="long-none faint">{t('long.none')}</li>}
      </ul>
      <div className="proposal-foot">
        <Applying items={items} deciding={deciding} onShow={setGroup} />
        {failure}
        {!deciding.isPending && (
          <Decisions
            deciding={deciding}
            items={selected.length > 0 ? selected : selectable}
            scope={
              selected.length > 0
                ? 'selected'
                : shown.length < items.length
                  ? 'shown'
                  : selectable.length < items.length
                    ? 'rest'
                    : 'all'
            }
          />
        )}
      </div>
    </>
  );
}

interface RowProps {
  item: Item;
  titled: boolean;
  /** Whether no other item has its record's name. */
  named: boolean;
  selected: boolean;
  opened: boolean;
  onSelect: (item: Item, on: boolean) => void;
  onOpen: (item: Item, on: boolean) => void;
}

const Row = memo(function Row({ item, titled, named, selected, opened, onSelect, onOpen }: RowProps) {
  const t = useProposalText();
  const failureWords = useFailureWords();
  const undecided = isUndecided(item);
  const name = [(titled || !item.subject) && item.title, item.subject].filter(Boolean).join(' › ');
  const warnings = [
    ...(undecided
      ? (item.issues ?? []).filter(({ severity }) => severity !== 'choose').map(({ message }) => message)
      : []),
    ...(undecided && item.duplicate ? [t('duplicate')] : []),
    ...(isReady(item) && !goesAlong(item) ? [t('long.alone')] : []),
    ...(item.problem ? [failureWords(item.problem).summary] : []),
  ];
  return (
    <div className="long-row" data-state={item.state}>
      <Checkbox
        aria-label={name}
        checked={selected && undecided}
        disabled={!undecided}
        onChange={({ target }) => onSelect(item, target.checked)}
      />
      <bdi className="long-name">{name}</bdi>
      <div className="long-values">
        {!opened && (
          <>
            <ChangesInBrief item={item} named={named} />
            {undecided && item.consequences.length > 0 && <p className="faint">{item.consequences.join(' · ')}</p>}
            {warnings.length > 0 && <p className="long-warning">{warnings.join(' · ')}</p>}
          </>
        )}
      </div>
      <StateBadge item={item} />
      <button
        type="button"
        className="bare"
        aria-expanded={opened}
        aria-label={t('long.open', { name })}
        onClick={() => onOpen(item, !opened)}
      >
        <ChevronDown />
      </button>
    </div>
  );
});

/** How far the last decision on several items has come, and then what became of them. */
function Applying({ items, deciding, onShow }: Pick<Props, 'items' | 'deciding'> & { onShow: (group: Group) => void }) {
  const t = useProposalText();
  const { variables, isPending, stop } = deciding;
  if (!variables || variables.items.length < 2 || variables.verb === 'discard') return null;
  const before = new Map(variables.items.map((item) => [item.id, item]));
  const decided = items.filter(({ id }) => before.has(id));
  const done = decided.filter(({ id, state }) => state !== before.get(id)?.state && state !== 'executing').length;
  if (isPending) {
    return (
      <div className="long-progress">
        <p role="status">{t('long.progress', { done, total: decided.length })}</p>
        <Progress
          aria-label={t('long.working')}
          percent={Math.round((100 * done) / decided.length)}
          showInfo={false}
          size="small"
          strokeColor="var(--seal)"
        />
        <Button size="small" onClick={stop}>
          {t('long.stop')}
        </Button>
      </div>
    );
  }
  if (variables.verb !== 'apply') return null;
  const outcomes = tally(decided);
  return (
    <div role="status">
      <Note tone={outcomes.every(({ group }) => group === 'applied') ? 'good' : 'warn'}>
        {t('long.outcome', { total: decided.length })}
        {outcomes.map(({ group, count }) => (
          <Button key={group} type="link" size="small" onClick={() => onShow(group)}>
            {t('long.count', { group: t(`long.group.${group}`), number: count })}
          </Button>
        ))}
      </Note>
    </div>
  );
}

function Decisions({
  items,
  deciding,
  scope,
}: Pick<Props, 'items' | 'deciding'> & { scope: 'selected' | 'shown' | 'rest' | 'all' }) {
  const t = useProposalText();
  const [ready, stale] = [items.filter(goesAlong), items.filter(({ state }) => state === 'stale')];
  if (!some(items)) return null;
  const left = items.length - ready.length - stale.length;
  return (
    <div className="item-actions">
      <p className="faint">{left > 0 && t('long.left', { count: left })}</p>
      <DecisionButton deciding={deciding} verb="discard" items={items}>
        {t(`long.discard.${scope}`, { number: items.length })}
      </DecisionButton>
      {some(stale) && (
        <DecisionButton deciding={deciding} verb="preview" items={stale} icon={<RefreshCw />}>
          {t('long.previewAgain', { number: stale.length })}
        </DecisionButton>
      )}
      {some(ready) && (
        <DecisionButton deciding={deciding} verb="apply" items={ready}>
          {t(`long.confirm.${ready.length < items.length ? 'ready' : scope}`, { number: ready.length })}
        </DecisionButton>
      )}
    </div>
  );
}
