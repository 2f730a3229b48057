import { useQuery } from '@tanstack/react-query';
import { useEntryWords } from '../../activity/words';
import { allPages, api } from '../../api/client';
import { useOperationsText } from './text';

export const dimensions = ['agent', 'capability', 'member', 'door', 'model'] as const;
export type Dimension = (typeof dimensions)[number];

/** The page keeps itself up to date at this pace. */
export const refetchInterval = 15_000;

export const useRanking = (by: Dimension, days: number) =>
  useQuery({
    queryKey: ['admin', 'usage', by, days],
    queryFn: () =>
      allPages((paging) => api.get('/admin/usage/{by}', { params: { path: { by }, query: { days, ...paging } } })),
    select: ({ items }) => items,
    refetchInterval,
  });

/** Returns a function that words a name in a dimension. */
export function useNames() {
  const t = useOperationsText();
  const words = useEntryWords();
  return (by: Dimension, { name, title }: { name: string; title?: string }) => {
    if (by === 'door') return words.door(name);
    if (by === 'agent' && name === '*') return t('generalAgent');
    return title || name || t(by === 'agent' ? 'noAgent' : 'noCapability');
  };
}
