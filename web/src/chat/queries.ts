import { useQuery } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { api, type Schemas } from '../api/client';
import { accountKey, queryClient } from '../api/queries';
import { sendBeside } from '../app/panel';
import { refreshRun } from '../flow/queries';
import { encode } from '../knowledge/files';
import { followProposal } from '../proposal/queries';
import { follow } from './follow';
import { advance, emptyTranscript } from './transcript';

export type Agent = Schemas['AgentOffer'];

export const conversationsKey = ['conversations'];

export const refreshConversations = () => queryClient.invalidateQueries({ queryKey: conversationsKey });

export const useAgents = () => useQuery({ queryKey: ['agents'], queryFn: () => api.get('/agents') });

export const useConversation = (id: string) =>
  useQuery({
    queryKey: [...conversationsKey, id],
    queryFn: () => api.get('/conversations/{id}', { params: { path: { id } } }),
    gcTime: 0,
  });

export const useSource = (id: string, number: number, enabled = true) =>
  useQuery({
    queryKey: ['source', id, number],
    queryFn: () => api.get('/conversations/{id}/sources/{number}', { params: { path: { id, number } } }),
    staleTime: Infinity,
    enabled,
  });

export const sendMessage = (id: string, text: string, files: File[]) =>
  sendBeside(async (presence) =>
    api.post('/conversations/{id}/messages', {
      params: { path: { id } },
      body: { text, presence, attachments: await encode(files) },
    }),
  );

export const callIn = (id: string, capability: string, input: unknown) =>
  api.post('/conversations/{id}/calls', { params: { path: { id } }, body: { capability, arguments: input } });

/** A conversation's transcript, kept current. It is `ready` once the events that existed on opening have come. */
export function useTranscript({ id, lastSeq }: Schemas['Conversation']) {
  const [past] = useState(lastSeq);
  const [transcript, setTranscript] = useState(emptyTranscript);
  const [connected, setConnected] = useState(true);
  useEffect(() => {
    let current = emptyTranscript;
    return follow(id, {
      onEvents(events) {
        setTranscript((current = advance(current, events)));
        const news = events.filter(({ seq }) => seq > past);
        for (const proposal of new Set(news.flatMap((event) => ('proposal' in event ? [event.proposal] : []))))
          void followProposal(proposal);
        for (const run of new Set(news.flatMap((event) => (event.type === 'flow' ? [event.run] : []))))
          void refreshRun(run);
        // A quick answer can have proposed before its page began to follow it.
        if (events.some(({ type, seq }) => type === 'proposal' && seq <= past))
          void queryClient.invalidateQueries({ queryKey: accountKey });
        if (news.some(({ type }) => type === 'end' || type === 'presented')) void refreshConversations();
        if (news.some(({ type }) => ['submission', 'outcome', 'end'].includes(type)))
          void queryClient.invalidateQueries({ queryKey: ['instance'] });
      },
      onConnection(up) {
        setConnected(up);
        // A stream does not say why it ended. Asking shows a deletion, or the end of the sign-in.
        if (!up) void refreshConversations();
      },
    });
  }, [id, past]);
  return { transcript, connected, ready: transcript.seq >= past };
}
