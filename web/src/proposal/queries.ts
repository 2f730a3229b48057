import { useMutation, useQuery } from '@tanstack/react-query';
import { useRef } from 'react';
import { api, type Schemas } from '../api/client';
import { accountKey, queryClient } from '../api/queries';
import { runsKey } from '../flow/queries';

export type Proposal = Schemas['Proposal'];
export type Item = Schemas['Item'];

export const openStates: Item['state'][] = ['pending', 'stale', 'executing', 'unknown'];
export const finalStates: Item['state'][] = ['applied', 'failed', 'discarded', 'expired'];

export const isUndecided = ({ state }: Item) => state === 'pending' || state === 'stale';
export const isReady = ({ state, mark }: Item) => state === 'pending' && (mark === 'ready' || mark === 'warning');
/** Whether an item can be applied together with others. */
export const goesAlong = (item: Item) => isReady(item) && item.impact === 'low' && !item.confirm;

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

/** Follows an event about a proposal, unless this page is deciding on it, and so knows already. */
export async function followProposal(id: string) {
  if (!queryClient.isMutating({ mutationKey: keyOf(id) })) await refreshProposal(id);
}

export interface Decision {
  verb: 'apply' | 'discard' | 'preview' | 'lookup';
  /** As they were shown. */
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

/** How many items one request takes, so that a long decision shows its progress and can be stopped. */
const portions = { apply: 20, discard: 1000, preview: 1, lookup: 1 };

export function useDecision(id: string) {
  const stopped = useRef(false);
  const mutation = useMutation({
    mutationKey: keyOf(id),
    async mutationFn({ verb, items }: Decision) {
      stopped.current = false;
      for (let at = 0; at < items.length; at += portions[verb]) {
        keepProposal(await send(id, { verb, items: items.slice(at, at + portions[verb]) as Decision['items'] }));
        if (stopped.current as boolean) break;
      }
    },
    // A request that failed may still have moved some items.
    onSettled: () => void refreshProposal(id),
  });
  return { ...mutation, stop: () => (stopped.current = true) };
}

export type Deciding = ReturnType<typeof useDecision>;

/** Changes the revision of an item that was shown. */
export function useEdit(id: string, { id: item, revision }: Item) {
  return useMutation({
    mutationFn: (edit: Omit<Schemas['Edit'], 'revision'>) =>
      api.patch('/proposals/{id}/items/{item}', { params: { path: { id, item } }, body: { ...edit, revision } }),
    onSuccess: keepProposal,
    onSettled: () => void refreshProposal(id),
  });
}
