import { useQuery } from '@tanstack/react-query';
import { api, type Schemas } from '../api/client';
import { queryClient } from '../api/queries';
import { useLanguage } from '../i18n';
import { Loaded } from '../ui/states';
import { CollectionView } from './CollectionView';

/** A collection or an editor in a conversation, kept current. */
export default function CollectionCard({ id }: { id: string }) {
  const params = { path: { id }, query: { locale: useLanguage() } };
  const queryKey = ['instance', id, params.query.locale];
  const query = useQuery({ queryKey, queryFn: () => api.get('/collections/{id}', { params }) });

  async function settle(request: Promise<Schemas['CollectionOutcome']>) {
    try {
      const outcome = await request;
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData(queryKey, outcome);
      return outcome;
    } catch (error) {
      await query.refetch(); // another tab or the assistant may have changed it
      throw error;
    }
  }

  return (
    <Loaded query={query}>
      {(collection) => (
        <CollectionView
          collection={collection}
          send={(body) => settle(api.post('/collections/{id}/actions', { params, body }))}
          edit={(body) => settle(api.post('/collections/{id}/edits', { params, body }))}
        />
      )}
    </Loaded>
  );
}
