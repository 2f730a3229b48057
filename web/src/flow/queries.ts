import { useQuery } from '@tanstack/react-query';
import { api, type Schemas } from '../api/client';
import { accountKey, queryClient } from '../api/queries';

export type Run = Schemas['FlowRun'];

export const runsKey = ['flow-run'];

/** How often to ask about a run that the server may move by itself, in milliseconds. */
const pollIntervals: Partial<Record<Run['state'], number>> = { running: 500, waiting: 60_000, asking: 60_000 };

export const useRun = (id: string) =>
  useQuery({
    queryKey: [...runsKey, id],
    queryFn: () => api.get('/flow-runs/{id}', { params: { path: { id } } }),
    refetchInterval: ({ state }) => (state.data && pollIntervals[state.data.state]) ?? false,
  });

/** Reads a run again, and the count of what waits. */
export async function refreshRun(id: string) {
  await queryClient.cancelQueries({ queryKey: [...runsKey, id] });
  await Promise.all([[...runsKey, id], accountKey].map((queryKey) => queryClient.invalidateQueries({ queryKey })));
}

export const startFlow = (id: string, flow: string, input: unknown) =>
  api.post('/conversations/{id}/flows', { params: { path: { id } }, body: { flow, input } });
