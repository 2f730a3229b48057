import { useQuery } from '@tanstack/react-query';
import { OutcomeBadge } from '../../activity/Entries';
import { type Entry, useEntryWords } from '../../activity/words';
import { allPages, api, type Schemas } from '../../api/client';
import { isRecord } from '../../api/json';
import { Changes, type Shown } from '../../proposal/Changes';
import { Problem } from '../../ui/Problem';
import { Result } from '../../ui/Result';
import { Loaded } from '../../ui/states';
import { Time } from '../../ui/time';
import { useAuditText } from './text';
import './story.css';

/** The detail of an entry about one item of a proposal. */
interface ItemNote {
  item?: string;
  client?: string;
  agent?: string;
  way?: string;
  shown?: Shown;
  result?: unknown;
  problem?: Schemas['Fault'];
  settled?: Schemas['Settlement'];
}

export const noteOf = ({ detail }: Entry): ItemNote => (isRecord(detail) ? detail : {});

/** One write from its proposal to its outcome, told from the audit log alone. */
export function Story({ reference, item }: { reference: string; item: string }) {
  const t = useAuditText();
  const query = useQuery({
    queryKey: ['admin', 'audit', 'item', item],
    queryFn: () => allPages((paging) => api.get('/admin/audit', { params: { query: { reference, item, ...paging } } })),
    select: ({ items }) => items.filter((entry) => noteOf(entry).item === item).toReversed(),
  });
  return (
    <Loaded query={query}>
      {(entries) => {
        const lastShown = entries.findLast((entry) => noteOf(entry).shown);
        return (
          <ol className="story" aria-label={t('story.title')}>
            {entries.map((entry) => (
              <Chapter key={entry.seq} entry={entry} replaced={entry !== lastShown} />
            ))}
          </ol>
        );
      }}
    </Loaded>
  );
}

function Chapter({ entry, replaced }: { entry: Entry; replaced: boolean }) {
  const t = useAuditText();
  const words = useEntryWords();
  const { client, agent, way, shown, result, problem, settled } = noteOf(entry);
  const confirms = entry.action === 'item.apply';
  const circumstances = confirms
    ? [way && words.way(way)]
    : entry.action === 'item.propose'
      ? [words.door(entry.door), agent && t('story.agent', { agent }), client && t('story.client', { client })]
      : [];
  return (
    <li>
      <p className="row">
        <strong>{words.action(entry.action)}</strong>
        {entry.action !== 'item.outcome' && <span>{entry.memberName || words.door(entry.door)}</span>}
        {!shown && !confirms && entry.outcome !== 'ok' && <OutcomeBadge outcome={entry.outcome} />}
        <span className="faint">{circumstances.filter(Boolean).join(' · ')}</span>
        <span className="faint pushed">
          <Time at={entry.at} style="second" />
        </span>
      </p>
      {shown && (
        <details className="item-fold" open={!replaced}>
          <summary>{t(replaced ? 'story.shownEarlier' : 'story.shown')}</summary>
          <div className="stack">
            <p>{[shown.title, shown.connection, shown.subject].filter(Boolean).join(' · ')}</p>
            <Changes item={{ ...shown, edited: undefined }} />
            {shown.consequences.map((text, index) => (
              <p key={index}>{text}</p>
            ))}
          </div>
        </details>
      )}
      <Problem error={problem} tone="warn" />
      {settled?.note && <p>{settled.note}</p>}
      {result != null && (
        <details className="item-fold" open>
          <summary>{t('story.answered')}</summary>
          <Result value={result} />
        </details>
      )}
    </li>
  );
}
