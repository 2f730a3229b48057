import { Drawer } from 'antd';
import { createContext, type ReactNode, use, useMemo, useState } from 'react';
import { isRecord } from '../api/json';
import { Reading } from '../knowledge/Reading';
import { useKnowledgeText } from '../knowledge/text';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { Fields, Value } from '../ui/Value';
import { useSource } from './queries';
import { useChatText } from './text';
import type { Transcript } from './transcript';

interface Sources extends Pick<Transcript, 'sources'> {
  conversation: string;
  open: (number: number, passage?: number) => void;
}

const SourcesContext = createContext<Sources>({ conversation: '', sources: new Map(), open: () => undefined });

export const useSources = () => use(SourcesContext);

/** Lets the citations below it open what was read. */
export function SourcesProvider({ conversation, sources, children }: Omit<Sources, 'open'> & { children: ReactNode }) {
  const t = useChatText();
  const [shown, setShown] = useState<{ number: number; passage?: number; open: boolean }>({ number: 0, open: false });
  const value = useMemo(
    () => ({
      conversation,
      sources,
      open: (number: number, passage?: number) => setShown({ number, passage, open: true }),
    }),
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
        <Source key={[shown.number, shown.passage].join()} number={shown.number} passage={shown.passage} />
      </Drawer>
    </SourcesContext>
  );
}

function Source({ number, passage }: { number: number; passage?: number }) {
  const t = useChatText();
  const knowledgeText = useKnowledgeText();
  return (
    <Loaded query={useSource(useSources().conversation, number)}>
      {(source) => (
        <div className="stack">
          <Fields
            fields={[
              ...(source.capability
                ? [
                    { label: t('sources.capability'), value: source.title },
                    { label: t('sources.connection'), value: source.connection },
                  ]
                : [{ label: knowledgeText('attachment'), value: source.title }]),
              { label: t('sources.at'), value: <Time at={source.at} style="second" /> },
              ...(isRecord(source.arguments) && Object.keys(source.arguments).length > 0
                ? [{ label: t('sources.input'), value: <Value value={source.arguments} /> }]
                : []),
            ]}
          />
          {source.capability && <p className="source-explanation faint">{t('sources.explanation')}</p>}
          <Reading capability={source.capability} result={source.result} cited={passage} />
        </div>
      )}
    </Loaded>
  );
}

/** A number that nothing was read under stays plain text: the model cannot make up a source. */
export function Citation({ number, passage }: { number: number; passage?: number }) {
  const mark = passage === undefined ? number : [number, passage].join('.');
  const t = useChatText();
  const { sources, open } = useSources();
  const title = sources.get(number)?.title;
  if (title === undefined) return <span title={t('sources.unknown')}>[{mark}]</span>;
  return (
    <button
      className="bare citation"
      title={title}
      aria-label={t('sources.open', { number: mark, title })}
      onClick={() => open(number, passage)}
    >
      {mark}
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
