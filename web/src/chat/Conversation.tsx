import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { ArrowDown, Pencil, RotateCcw, Trash2 } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useState } from 'react';
import { useParams } from 'react-router';
import { api, hasCode, type Schemas } from '../api/client';
import { openForm } from '../businessform/queries';
import { startFlow } from '../flow/queries';
import { NotFound } from '../shell/deadEnds';
import { Note } from '../ui/Note';
import { useTitle } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { Loaded, Loading } from '../ui/states';
import { useCommonText } from '../ui/text';
import { Composer } from './Composer';
import { type Agent, callIn, sendMessage, useAgents, useConversation, useTranscript } from './queries';
import { SourcesProvider } from './Sources';
import { useChatText } from './text';
import { Tour } from './Tour';
import type { Turn } from './transcript';
import { TurnView } from './TurnView';
import { useBottom } from './useBottom';
import './chat.css';

const Rename = lazy(async () => ({ default: (await import('./dialogs')).Rename }));
const Delete = lazy(async () => ({ default: (await import('./dialogs')).Delete }));

/** How many turns are drawn on opening, and added by "show earlier". */
const turnsPerPage = 40;

interface Props {
  conversation: Schemas['Conversation'];
  agent?: Agent;
}

export default function Conversation() {
  const { id = '' } = useParams();
  const query = useConversation(id);
  const agents = useAgents();
  if (hasCode(query.error, 'not_found')) return <NotFound />;
  return (
    <Loaded query={query}>
      {(conversation) => (
        <Loaded query={agents}>
          {({ items, general }) => (
            <Chat
              key={id}
              conversation={conversation}
              agent={[...items, general].find(({ code }) => code === conversation.agent)}
            />
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

function Chat({ conversation, agent }: Props) {
  const t = useChatText();
  const common = useCommonText();
  const { id } = conversation;
  const { transcript, connected, ready } = useTranscript(conversation);
  const { scrollerProps, away, toBottom } = useBottom();
  const control = useMutation({
    mutationFn: async (verb: 'stop' | 'retry') => api.post(`/conversations/{id}/${verb}`, { params: { path: { id } } }),
  });
  const last = transcript.turns.findLast(({ aside }) => !aside);
  const running = ready && last !== undefined && !last.end;
  const retry = last?.end?.canRetry && (
    <Button size="small" icon={<RotateCcw />} loading={control.isPending} onClick={() => control.mutate('retry')}>
      {common('retry')}
    </Button>
  );
  return (
    <div className="chat">
      <Header conversation={conversation} agent={agent} />
      <SourcesProvider conversation={id} sources={transcript.sources}>
        <div className="transcript" role="region" aria-label={t('transcript')} tabIndex={0} {...scrollerProps}>
          <div className="chat-column">{ready ? <Turns turns={transcript.turns} retry={retry} /> : <Loading />}</div>
        </div>
      </SourcesProvider>
      <div className="chat-foot chat-column">
        {away && (
          <Button
            className="to-latest"
            shape="circle"
            icon={<ArrowDown />}
            aria-label={t('latest')}
            onClick={toBottom}
          />
        )}
        <p className="unseen" role="status">
          {running ? t('working') : last?.end?.status === 'done' && t('answered')}
        </p>
        {!connected && <Note tone="warn">{t('reconnecting')}</Note>}
        <Problem error={control.error} />
        {ready && !agent?.hasModel && <Tour transcript={transcript} />}
        <Composer
          agent={agent}
          conversation={id}
          send={(text, files) => sendMessage(id, text, files)}
          openForm={(key, locale) => openForm(id, key, locale)}
          runFlow={(code, input) => startFlow(id, code, input)}
          call={(code, input) => callIn(id, code, input)}
          onAdded={toBottom}
          stop={running ? () => control.mutate('stop') : undefined}
        />
      </div>
    </div>
  );
}

function Turns({ turns, retry }: { turns: Turn[]; retry: ReactNode }) {
  const t = useChatText();
  const last = turns.findLast(({ aside }) => !aside);
  const [hidden, setHidden] = useState(Math.max(0, turns.length - turnsPerPage));
  return (
    <>
      {hidden > 0 && (
        <Button type="text" className="earlier" onClick={() => setHidden(Math.max(0, hidden - turnsPerPage))}>
          {t('earlier')}
        </Button>
      )}
      {turns.slice(hidden).map((turn) => (
        <TurnView key={turn.id} turn={turn} retry={turn === last ? retry : undefined} />
      ))}
    </>
  );
}

function Header({ conversation, agent }: Props) {
  const t = useChatText();
  const [dialog, setDialog] = useState<'rename' | 'delete'>();
  const title = conversation.title || t('untitled');
  const close = () => setDialog(undefined);
  useTitle(title);
  return (
    <header className="chat-head">
      <h1 className="clipped">{title}</h1>
      {agent && <span className="faint clipped">{agent.name || t('general')}</span>}
      <Button
        type="text"
        icon={<Pencil />}
        aria-label={t('rename')}
        title={t('rename')}
        onClick={() => setDialog('rename')}
      />
      <Button
        type="text"
        icon={<Trash2 />}
        aria-label={t('delete')}
        title={t('delete')}
        onClick={() => setDialog('delete')}
      />
      <Suspense>
        {dialog === 'rename' && <Rename conversation={conversation} onClose={close} />}
        {dialog === 'delete' && <Delete conversation={conversation} onClose={close} />}
      </Suspense>
    </header>
  );
}
