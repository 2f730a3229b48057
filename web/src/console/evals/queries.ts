import { skipToken, useQuery } from '@tanstack/react-query';
import { allPages, api, type Schemas } from '../../api/client';
import { useOperationsText } from '../operations/text';

export type Case = Schemas['EvalCase'];
export type Run = Schemas['EvalRun'];

const progressInterval = 400;

/** Every agent, and last the general one, whose code is empty. */
export function useAgentOptions() {
  const t = useOperationsText();
  return useQuery({
    queryKey: ['admin', 'agent options'],
    queryFn: () => allPages((query) => api.get('/admin/agents', { params: { query } })),
    select: ({ items }) => [
      ...items.map(({ code, name }) => ({ value: code, label: name })),
      { value: '', label: t('generalAgent') },
    ],
  });
}

export const useTestMembers = () =>
  useQuery({
    queryKey: ['admin', 'test members'],
    queryFn: () => allPages((query) => api.get('/admin/test-members', { params: { query } })),
    select: ({ items }) => items.map(({ login, name }) => ({ value: login, label: name })),
  });

export const useCases = (agent: string) =>
  useQuery({
    queryKey: ['admin', 'cases', agent],
    queryFn: () => allPages((paging) => api.get('/admin/cases', { params: { query: { agent, ...paging } } })),
    select: ({ items }) => items,
  });

export const useRuns = (agent: string) =>
  useQuery({
    queryKey: ['admin', 'eval runs', agent],
    queryFn: () => api.get('/admin/eval-runs', { params: { query: { agent } } }),
  });

/** A run, which is followed until it ends. */
export const useRun = (id: string | undefined) =>
  useQuery({
    queryKey: ['admin', 'eval run', id],
    queryFn: id ? () => api.get('/admin/eval-runs/{id}', { params: { path: { id } } }) : skipToken,
    refetchInterval: ({ state }) => state.data?.state === 'running' && progressInterval,
  });
