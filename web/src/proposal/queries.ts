import { useMutation, useQuery } from '@tanstack/react-query';
import { api, type Schemas } from '../api/client';
import { accountKey, queryClient } from '../api/queries';
import { runsKey } from '../flow/queries';

export type Proposal = Schemas['Proposal'];
export type Item = Schemas['Item'];

export const openStates: Item['state'][] = ['pending', 'stale', 'executing', 'unknown'];
export const finalStates: Item['state'][] = ['applied', 'failed', 'discarded', 'expired'];

const keyOf = (id: string) => ['proposal', id];

/** How often to ask about an item that the server may move by itself, in milliseconds. */
const pollIntervals: Partial<Record<Item['state'], number>> = {
  executing: 1000,
  unknown: 10_000,
  pending: 60_000,
  stale: 60_000,
};

function pollInterval(proposal?: Proposal) {
  return Math.min(...(proposal?.items ?? []).map(({ state }) => pollIntervals[state] ?? Infinity));
}

export function useProposal(id: string) {
  return useQuery({
    queryKey: keyOf(id),
    queryFn: () => api.get('/proposals/{id}', { params: { path: { id } } }),
    staleTime: ({ state }) => (pollInterval(state.data) === Infinity ? 60_000 : 1000),
    refetchInterval: ({ state }) => pollInterval(state.data) !== Infinity && pollInterval(state.data),
  });
}

export function keepProposal(proposal: Proposal) {
  queryClient.setQueryData(keyOf(proposal.id), proposal);
}

/** Reads a proposal again, and the count of what waits. */
export async function refreshProposal(id: string) {
  // A first read is not restarted by invalidation, and may predate the change.
  await queryClient.cancelQueries({ queryKey: keyOf(id) });
  await Promise.all([keyOf(id), accountKey, runsKey].map((queryKey) => queryClient.invalidateQueries({ queryKey })));
}

export interface Decision {
  verb: 'apply' | 'discard' | 'preview' | 'lookup';
  /** As they were shown. Only applying and discarding take several. */
  items: [Item, ...Item[]];
}

function send(id: string, { verb, items }: Decision) {
  const params = { path: { id, item: items[0].id } };
  switch (verb) {
    case 'apply':
      return api.post('/proposals/{id}/apply', {
        params,
        body: { items: items.map(({ id, revision }) => ({ id, revision })) },
      });
    case 'discard':
      return api.post('/proposals/{id}/discard', { params, body: { items: items.map((item) => item.id) } });
    case 'preview':
    case 'lookup':
      return api.post(`/proposals/{id}/items/{item}/${verb}`, { params });
  }
}

export function useDecision(id: string) {
  return useMutation({
    mutationFn: (decision: Decision) => send(id, decision),
    onSuccess: keepProposal,
    // A request that failed may still have moved some items.
    onSettled: () => void refreshProposal(id),
  });
}

export type Deciding = ReturnType<typeof useDecision>;
