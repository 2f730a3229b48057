import { RuleLink } from '../rule/RuleLink';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Result } from '../ui/Result';
import { useTimeFormat } from '../ui/time';
import type { Item } from './queries';
import { useProposalText } from './text';

/** What has become of an item that is no longer pending. */
export function Outcome({ item }: { item: Item }) {
  const t = useProposalText();
  const format = useTimeFormat();
  const { state, connection, problem, settled, result } = item;
  if (state === 'pending') return null;
  const words = t(state, { connection, at: format(item.updatedAt) });
  const tone = (
    {
      applied: 'good',
      executing: 'info',
      failed: 'bad',
      stale: 'warn',
      unknown: 'warn',
      discarded: 'neutral',
      expired: 'neutral',
    } as const
  )[state];
  return (
    <>
      {problem ? <Problem error={problem} tone={tone} after={words} /> : <Note tone={tone}>{words}</Note>}
      <RuleLink item={item} />
      {settled && (
        <p className="faint">
          {settled.by ? t('settledBy', { by: settled.by, note: settled.note ?? '' }) : t('settledByLookUp')}
        </p>
      )}
      {result != null && (
        <details className="item-fold">
          <summary>{t('receipt')}</summary>
          <Result value={result} />
        </details>
      )}
    </>
  );
}
