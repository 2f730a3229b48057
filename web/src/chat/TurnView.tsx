import { Ban, BookOpenText, FilePenLine, LoaderCircle, Play } from 'lucide-react';
import { lazy, memo, type ReactNode, Suspense } from 'react';
import type { Schemas } from '../api/client';
import { FillNote, SightLine } from '../app/inChat';
import { RunCard } from '../flow/RunCard';
import { SentFiles } from '../knowledge/Attachments';
import { Reading } from '../knowledge/Reading';
import { StoredProposal } from '../proposal/ProposalCard';
import { TurnActions } from '../trace/TurnActions';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Loaded } from '../ui/states';
import { Markdown } from './Markdown';
import { Presented, Submitted } from './presented';
import { useSource } from './queries';
import { SourcesRow, useSources } from './Sources';
import { useChatText } from './text';
import type { Answer, Part, Turn } from './transcript';

const ComponentView = lazy(() => import('../component/ComponentView'));

/** One message or direct call, and all that followed from it. */
export const TurnView = memo(function TurnView({ turn, retry }: { turn: Turn; retry?: ReactNode }) {
  const t = useChatText();
  const { message, parts, end } = turn;
  const direct = parts[0]?.kind === 'call' && parts[0].call.direct ? parts[0].call : undefined;
  const client = (message ?? direct)?.client;
  const { conversation } = useSources();
  const answered = parts.some((part) => part.kind === 'text');
  const refused = parts.some((part) => part.kind === 'call' && part.answer?.type === 'refusal');
  return (
    <div className="turn">
      {(message ?? direct) && (
        <div className="said">
          <span className="unseen">{t('you')}: </span>
          {message?.text ?? (
            <>
              <Play /> {direct?.title}
            </>
          )}
          {message?.sight && <SightLine sight={message.sight} />}
          {client && <p className="faint">{t('byClient', { client })}</p>}
        </div>
      )}
      {turn.attachments && <Attachments files={turn.attachments} />}
      {parts.map((part, index) => (
        <PartView key={index} part={part} />
      ))}
      {!end && !turn.aside && (
        <p className="working faint">
          <LoaderCircle />
          {t('working')}
        </p>
      )}
      {!direct && !!end?.sources?.length && <SourcesRow numbers={end.sources} />}
      {end?.status === 'failed' && <Problem error={end.problem} action={retry} />}
      {(end?.status === 'stopped' || end?.status === 'interrupted') && <Note action={retry}>{t(end.status)}</Note>}
      {end && (!direct || refused) && (
        <TurnActions path={{ id: conversation, turn: turn.id }} answered={answered} refused={refused} />
      )}
    </div>
  );
});

function Attachments({ files }: { files: Schemas['EventAttachment'][] }) {
  return <SentFiles files={files} open={useSources().open} />;
}

const PartView = memo(function PartView({ part }: { part: Part }) {
  switch (part.kind) {
    case 'text':
      return part.text.trim() && <Markdown text={part.text} />;
    case 'flow':
      return <RunCard id={part.run} />;
    case 'proposal':
      return <StoredProposal id={part.id} inConversation />;
    case 'fill':
      return <FillNote event={part.event} />;
    case 'presented':
      return <Presented event={part.event} />;
    case 'submission':
      return <Submitted event={part.event} />;
    case 'component':
      return (
        <Suspense>
          <ComponentView component={part.component} />
        </Suspense>
      );
    case 'call': {
      const { call, answer } = part;
      return (
        <>
          {!call.direct && <CallLine call={call} answer={answer} />}
          {call.direct && answer?.type === 'result' && <DirectResult capability={call.capability} answer={answer} />}
          {answer?.type === 'refusal' && <Problem error={answer.problem} />}
        </>
      );
    }
  }
});

const callIcons = { running: LoaderCircle, result: BookOpenText, proposal: FilePenLine, refusal: Ban };

function CallLine({ call, answer }: { call: Schemas['EventCall']; answer?: Answer }) {
  const t = useChatText();
  const { open } = useSources();
  const state = answer?.type ?? 'running';
  const Icon = callIcons[state];
  const line = (
    <>
      <Icon />
      <strong>{t(`call.${state}`)}</strong>
      <span className="clipped">{[call.title, call.connection].filter(Boolean).join(' · ')}</span>
    </>
  );
  return answer?.type === 'result' ? (
    <button className="bare call" onClick={() => open(answer.source)}>
      {line}
    </button>
  ) : (
    <p className="call">{line}</p>
  );
}

/** A large result is not in its event, and is fetched. */
function DirectResult({ capability, answer }: { capability: string; answer: Schemas['EventResult'] }) {
  const inline = 'result' in answer;
  const source = useSource(useSources().conversation, answer.source, !inline);
  return inline ? (
    <Reading capability={capability} result={answer.result} />
  ) : (
    <Loaded query={source}>{({ result }) => <Reading capability={capability} result={result} />}</Loaded>
  );
}
