import { useQuery } from '@tanstack/react-query';
import { Link, Navigate, useLocation } from 'react-router';
import { api } from '../api/client';
import { Page } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { Loading } from '../ui/states';
import { useAccountText } from './text';

/** Where a business system sends the member back to, with a code that works once. */
export default function Authorised() {
  const t = useAccountText();
  const { search } = useLocation();
  // A query, so that drawing the page twice does not send the code twice.
  const { data, error } = useQuery({
    queryKey: ['authorised', search],
    queryFn: () => api.post('/me/authorisation', { body: { query: search } }),
    staleTime: 'static',
    retry: false,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });
  if (data) return <Navigate to="/account" replace />;
  return (
    <Page title={t('connections.authorising')}>
      {error ? <Problem error={error} action={<Link to="/account">{t('title')}</Link>} /> : <Loading />}
    </Page>
  );
}
