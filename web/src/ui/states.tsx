import { Button } from 'antd';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Problem } from './Problem';
import { useCommonText } from './text';

export function Loading() {
  const t = useCommonText();
  return (
    <div className="loading" role="status" aria-label={t('loading')}>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Empty({ icon: Icon, title, children }: { icon: LucideIcon; title: string; children?: ReactNode }) {
  return (
    <div className="empty">
      <Icon />
      <h2>{title}</h2>
      {children && <div>{children}</div>}
    </div>
  );
}

interface Query<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch: () => Promise<unknown>;
}

/** Shows a query's data, or that it is loading, or why it failed. */
export function Loaded<Data>({ query, children }: { query: Query<Data>; children: (data: Data) => ReactNode }) {
  const t = useCommonText();
  if (query.data !== undefined) return children(query.data);
  if (!query.error) return <Loading />;
  return (
    <Problem
      error={query.error}
      action={
        <Button size="small" onClick={() => void query.refetch()}>
          {t('retry')}
        </Button>
      }
    />
  );
}

interface Pages {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  isFetchNextPageError: boolean;
  error: Error | null;
  fetchNextPage: () => Promise<unknown>;
}

/** Fetches the next page of a list from usePages, if it has one. */
export function More({ query }: { query: Pages }) {
  const t = useCommonText();
  if (!query.hasNextPage) return null;
  return (
    <>
      {query.isFetchNextPageError && <Problem error={query.error} />}
      <Button type="text" block loading={query.isFetchingNextPage} onClick={() => void query.fetchNextPage()}>
        {t('more')}
      </Button>
    </>
  );
}
