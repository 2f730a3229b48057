import { Drawer } from 'antd';
import { createContext, type ReactNode, use, useMemo, useState } from 'react';
import { isRecord } from '../api/json';
import { Result } from '../ui/Result';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { Fields, Value } from '../ui/Value';
import { useSource } from './queries';
import { useChatText } from './text';
import type { Transcript } from './transcript';

interface Sources extends Pick<Transcript, 'sources'> {
  conversation: string;
  open: (number: number) => void;
}

const SourcesContext = createContext<Sources>({ conversation: '', sources: new Map(), open: () => undefined });

export const useSources = () => use(SourcesContext);

/** Lets the citations below it open what was read. */
export function SourcesProvider({ conversation, sources, children }: Omit<Sources, 'open'> & { children: ReactNode }) {
  const t = useChatText();
  const [shown, setShown] = useState({ number: 0, open: false });
  const value = useMemo(
    () => ({ conversation, sources, open: (number: number) => setShown({ number, open: true }) }),
    [conversation, sources],
  );
  return (
    <SourcesContext value={value}>
      {children}
      <Drawer
        open={shown.open}
        title={t('sources.one', { number: shown.number })}
        size="min(760px, 100vw)"
        onClose={() => setShown({ ...shown, open: false })}
      >
        <Source key={shown.number} number={shown.number} />
      </Drawer>
    </SourcesContext>
  );
}

function Source({ number }: { number: number }) {
  const t = useChatText();
  return (
    <Loaded query={useSource(useSources().conversation, number)}>
      {(source) => (
        <div className="stack">
          <Fields
            fields={[
              { label: t('sources.capability'), value: source.title },
              { label: t('sources.connection'), value: source.connection },
              { label: t('sources.at'), value: <Time at={source.at} style="second" /> },
              ...(isRecord(source.arguments) && Object.keys(source.arguments).length > 0
                ? [{ label: t('sources.input'), value: <Value value={source.arguments} /> }]
                : []),
            ]}
          />
          <p className="source-explanation faint">{t('sources.explanation')}</p>
          <Result value={source.result} />
        </div>
      )}
    </Loaded>
  );
}

/** A number that nothing was read under stays plain text: the model cannot make up a source. */
export function Citation({ number }: { number: number }) {
  const t = useChatText();
  const { sources, open } = useSources();
  const title = sources.get(number)?.title;
  if (title === undefined) return <span title={t('sources.unknown')}>[{number}]</span>;
  return (
    <button
      className="bare citation"
      title={title}
      aria-label={t('sources.open', { number, title })}
      onClick={() => open(number)}
    >
      {number}
    </button>
  );
}

/** All that was read for an answer, whether the model cited it or not. */
export function SourcesRow({ numbers }: { numbers: number[] }) {
  const t = useChatText();
  const { sources, open } = useSources();
  return (
    <div className="row" role="group" aria-label={t('sources.title')}>
      <span className="faint">{t('sources.title')}</span>
      {numbers.map((number) => (
        <button key={number} className="bare source-chip" onClick={() => open(number)}>
          <span className="citation">{number}</span>
          <span className="clipped">{sources.get(number)?.title}</span>
        </button>
      ))}
    </div>
  );
}
