import { MutationCache, QueryCache, QueryClient, type QueryKey, useInfiniteQuery } from '@tanstack/react-query';
import { hasCode } from './client';

/** The key of GET /me. Invalidate it after changing the settings or what waits for the member. */
export const accountKey = ['account'];

// Any request may be the first to learn that the sign-in has ended.
function onError(error: Error) {
  if (hasCode(error, 'unauthenticated')) void queryClient.invalidateQueries({ queryKey: accountKey });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({ onError }),
  mutationCache: new MutationCache({ onError }),
  defaultOptions: {
    queries: { networkMode: 'always', retry: (failures, error) => failures < 2 && hasCode(error, 'unreachable') },
    // By default a mutation made offline is sent later, when nobody is looking.
    mutations: { networkMode: 'always' },
  },
});

/** A list that the API gives in pages. Its data is the items of all pages so far. */
export function usePages<Item>(
  queryKey: QueryKey,
  fetchPage: (cursor: string | undefined) => Promise<{ items: Item[]; next?: string }>,
) {
  return useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => fetchPage(pageParam),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
}
