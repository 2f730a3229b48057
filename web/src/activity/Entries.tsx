import { ChevronRight } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { isRecord, toText } from '../api/json';
import { useAccount } from '../session/account';
import { Badge } from '../ui/Note';
import { RawJson } from '../ui/Result';
import { Time, useTimeFormat } from '../ui/time';
import { Fields, Value } from '../ui/Value';
import { useActivityText } from './text';
import { type Entry, useEntryWords } from './words';
import './activity.css';

interface Options {
  /** Says whose each entry is. */
  named?: boolean;
  /** Comes first in an entry's details. */
  extra?: (entry: Entry) => ReactNode;
}

/** Audit entries by day, each of which opens to its details. */
export function Entries({ entries, ...options }: Options & { entries: Entry[] }) {
  const dayOf = useTimeFormat('day');
  const days = entries.map(({ at }) => dayOf(at));
  return (
    <div className="entries sheet">
      {entries.map((entry, index) => (
        <Fragment key={entry.seq}>
          {days[index] !== days[index - 1] && <h2>{days[index]}</h2>}
          <Row entry={entry} {...options} />
        </Fragment>
      ))}
    </div>
  );
}

/** The business record that a proposed write is about. */
function recordName({ detail }: Entry) {
  return isRecord(detail) && isRecord(detail.shown) ? toText(detail.shown.subject) : '';
}

function Row({ entry, named, extra }: Options & { entry: Entry }) {
  const words = useEntryWords();
  const [open, setOpen] = useState(false);
  return (
    <details className="entry" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Time at={entry.at} style="time" />
        <span className="entry-words">
          {named && <span>{entry.memberName || words.door(entry.door)}</span>}
          <strong>{words.action(entry.action)}</strong> <span>{words.subject(entry)}</span>
          <bdi>{recordName(entry)}</bdi>
        </span>
        {entry.outcome !== 'ok' && entry.action !== 'item.propose' && <OutcomeBadge outcome={entry.outcome} />}
        <ChevronRight />
      </summary>
      {open && <EntryDetails entry={entry}>{extra?.(entry)}</EntryDetails>}
    </details>
  );
}

export function OutcomeBadge({ outcome }: { outcome: string }) {
  const { tone, label } = useEntryWords().outcome(outcome);
  return <Badge tone={tone}>{label}</Badge>;
}

export function EntryDetails({ entry, children }: { entry: Entry; children?: ReactNode }) {
  const t = useActivityText();
  const words = useEntryWords();
  const { member } = useAccount();
  const detail = isRecord(entry.detail) ? entry.detail : {};
  const input = isRecord(detail.shown) ? detail.shown.input : detail.arguments;
  const fields = [
    { label: t('reason'), value: words.outcome(entry.outcome).reason },
    { label: t('time'), value: <Time at={entry.at} style="second" /> },
    { label: t('via'), value: words.door(entry.door) },
    { label: t('client'), value: toText(detail.client) },
    { label: t('way'), value: typeof detail.way === 'string' && words.way(detail.way) },
    { label: t('input'), value: input !== undefined && <Value value={input} /> },
    { label: t('detail'), value: entry.erased && t('erased') },
    { label: t('dropped'), value: toText(detail.dropped) },
    {
      label: t('entry'),
      value: (
        <>
          <span className="value">{entry.seq}</span> <code>{entry.action}</code>
        </>
      ),
    },
    { label: t('proposal'), value: entry.reference && <code className="value">{entry.reference}</code> },
    { label: t('hash'), value: <code className="value">{entry.hash}</code> },
  ];
  return (
    <div className="entry-details stack">
      {children}
      <Fields fields={fields.filter(({ value }) => value)} />
      {entry.reference && (detail.owner ?? entry.memberId) === member.id && (
        <Link to={`/proposals/${entry.reference}`}>{t('openProposal')}</Link>
      )}
      <details>
        <summary className="faint">{t('whole')}</summary>
        <RawJson value={entry} />
      </details>
    </div>
  );
}
