import { Segmented } from 'antd';
import { Inbox as InboxIcon } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { useSearchParams } from 'react-router';
import { allPages, api } from '../api/client';
import { usePages } from '../api/queries';
import { RunCard } from '../flow/RunCard';
import { useAccount } from '../session/account';
import { Page } from '../ui/Page';
import { Empty, Loaded, More } from '../ui/states';
import { StoredProposal } from './ProposalCard';
import { finalStates, keepProposal, openStates } from './queries';
import { useProposalText } from './text';

const views = { waiting: openStates, history: finalStates };

export default function Inbox() {
  const t = useProposalText();
  const [search, setSearch] = useSearchParams();
  const view = search.get('view') === 'history' ? 'history' : 'waiting';
  const list = usePages(['inbox', view], async (cursor) => {
    const page = await api.get('/proposals', { params: { query: { state: views[view], cursor, limit: 20 } } });
    page.items.forEach(keepProposal);
    // A flow that asks something may have no proposal yet.
    const asking =
      view === 'waiting' && !cursor
        ? (await allPages((query) => api.get('/flow-runs', { params: { query } }))).items
        : [];
    const entries = page.items.map(({ id, run }) => ({ id: run ?? id, isRun: !!run }));
    return { ...page, items: [...asking.map(({ id }) => ({ id, isRun: true })), ...entries] };
  });

  // Only arrivals reload the list, so that an item just confirmed stays to show its receipt.
  const { waiting } = useAccount();
  const known = useRef(waiting);
  const { refetch } = list;
  useEffect(() => {
    if (waiting > known.current) void refetch();
    known.current = waiting;
  }, [waiting, refetch]);

  const options = (['waiting', 'history'] as const).map((value) => ({ value, label: t(`inbox.${value}`) }));
  return (
    <Page
      title={t('inbox.title')}
      description={t('inbox.description')}
      actions={
        <Segmented
          aria-label={t('inbox.title')}
          options={options}
          value={view}
          onChange={(next) => setSearch({ view: next })}
        />
      }
    >
      <Loaded query={list}>
        {(proposals) =>
          proposals.length === 0 ? (
            <Empty icon={InboxIcon} title={t(`inbox.empty.${view}`)}>
              {t('inbox.hint')}
            </Empty>
          ) : (
            [...new Map(proposals.map(({ id, isRun }) => [id, isRun]))].map(([id, isRun]) =>
              isRun ? <RunCard key={id} id={id} /> : <StoredProposal key={id} id={id} />,
            )
          )
        }
      </Loaded>
      <More query={list} />
    </Page>
  );
}
