// What the screen shows of a conversation, derived from its events alone. An event
// replaces only the turn that it belongs to, so the others are not drawn again.
import type { Schemas } from '../api/client';

export type Event = Schemas['Event'];
export type Answer = Schemas['EventResult'] | Schemas['EventProposal'] | Schemas['EventRefusal'];

type Origin = Schemas['EventCall'] | Schemas['EventAttachment'];

export type Part =
  | { kind: 'text'; text: string; complete: boolean }
  | { kind: 'call'; call: Schemas['EventCall']; answer?: Answer }
  | { kind: 'flow'; run: string }
  | { kind: 'component'; component: Schemas['Component'] }
  | { kind: 'fill'; event: Schemas['EventFill'] }
  | { kind: 'presented'; event: Schemas['EventPresented'] }
  | { kind: 'submission'; event: Schemas['EventSubmission'] }
  | { kind: 'proposal'; id: string };

export interface Turn {
  id: string;
  message?: Schemas['EventMessage'];
  attachments?: Schemas['EventAttachment'][];
  parts: Part[];
  /** It is no turn, but something that the member opened or submitted between or during turns. */
  aside?: boolean;
  end?: Schemas['EventEnd'];
}

export interface Transcript {
  seq: number;
  turns: Turn[];
  /** The call or the attachment behind each number that can be cited. */
  sources: ReadonlyMap<number, Origin>;
  anyApplied: boolean;
  /** The last call that a flow made. Its answer is the next event. */
  flowCall?: Schemas['EventCall'];
}

export const emptyTranscript: Transcript = { seq: 0, turns: [], sources: new Map(), anyApplied: false };

function withEvent(turn: Turn, event: Exclude<Event, { type: 'outcome' }>): Turn {
  const { parts } = turn;
  const last = parts.at(-1);
  const writing = last?.kind === 'text' && !last.complete ? last : undefined;
  switch (event.type) {
    case 'message':
      return { ...turn, message: event };
    case 'attachment':
      return { ...turn, attachments: [...(turn.attachments ?? []), event] };
    case 'text':
      return {
        ...turn,
        parts: writing
          ? parts.with(-1, { ...writing, text: writing.text + event.text })
          : [...parts, { kind: 'text', text: event.text, complete: false }],
      };
    case 'step':
      return writing ? { ...turn, parts: parts.with(-1, { ...writing, complete: true }) } : turn;
    case 'call':
      return { ...turn, parts: [...parts, { kind: 'call', call: event }] };
    case 'result':
    case 'refusal':
    case 'proposal': {
      const answered = parts.map((part) =>
        part.kind === 'call' && part.call.call === event.call ? { ...part, answer: event } : part,
      );
      // The items of one draft arrive one by one, and share its place.
      if (event.type === 'proposal' && !parts.some((part) => part.kind === 'proposal' && part.id === event.proposal)) {
        answered.push({ kind: 'proposal', id: event.proposal });
      }
      return { ...turn, parts: answered };
    }
    case 'flow': // its card takes the place of the call that began it
      return {
        ...turn,
        parts: [
          ...parts.filter((part) => part.kind !== 'call' || part.call.call !== event.call || part.call.direct),
          { kind: 'flow', run: event.run },
        ],
      };
    case 'component':
      return { ...turn, parts: [...parts, { kind: 'component', component: event.component }] };
    case 'fill':
      return { ...turn, parts: [...parts, { kind: 'fill', event }] };
    case 'presented':
      return { ...turn, parts: [...parts, { kind: 'presented', event }] };
    case 'submission':
      return { ...turn, parts: [...parts, { kind: 'submission', event }] };
    case 'end':
      return { ...turn, end: event };
    case 'retry':
    case 'resume':
      return turn;
  }
}

export function advance(transcript: Transcript, events: Event[]): Transcript {
  const next = { ...transcript, turns: [...transcript.turns] };
  const read: [number, Origin][] = [];
  for (const event of events) {
    next.seq = event.seq;
    if (event.type === 'outcome') {
      next.anyApplied ||= event.state === 'applied';
      continue;
    }
    if (event.type === 'submission' || (event.type === 'presented' && event.turn === undefined)) {
      next.turns.push(withEvent({ id: String(event.seq), parts: [], aside: true }, event));
      continue;
    }
    // A flow's own events can come at any time, and its card shows them.
    if (event.turn === undefined || (event.type !== 'flow' && 'run' in event)) {
      if (event.type === 'call') next.flowCall = event;
      if (event.type === 'result' && next.flowCall) read.push([event.source, next.flowCall]);
      continue;
    }
    const last = next.turns.findLastIndex(({ aside }) => !aside);
    const at = next.turns[last]?.id === event.turn ? last : next.turns.length;
    const turn = withEvent(next.turns[at] ?? { id: event.turn, parts: [] }, event);
    next.turns[at] = turn;
    if (event.type === 'attachment') read.push([event.source, event]);
    if (event.type === 'result') {
      for (const part of turn.parts)
        if (part.kind === 'call' && part.answer === event) read.push([event.source, part.call]);
    }
  }
  return read.length > 0 ? { ...next, sources: new Map([...next.sources, ...read]) } : next;
}
