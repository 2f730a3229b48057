import { CircleCheck } from 'lucide-react';
import { api } from '../../api/client';
import { queryClient, usePages } from '../../api/queries';
import { ProposalCard } from '../../proposal/ProposalCard';
import { Page } from '../../ui/Page';
import { Empty, Loaded, More } from '../../ui/states';
import { useUnknownText } from './text';

export const useUnknowns = () =>
  usePages(['admin', 'unknown'], (cursor) => api.get('/admin/unknown', { params: { query: { cursor } } }));

export function Unknowns() {
  const t = useUnknownText();
  const list = useUnknowns();
  return (
    <Page title={t('title')} description={t('description')}>
      <Loaded query={list}>
        {(proposals) =>
          proposals.length === 0 ? (
            <Empty icon={CircleCheck} title={t('none')}>
              {t('noneHint')}
            </Empty>
          ) : (
            proposals.map((proposal) => (
              <ProposalCard
                key={proposal.id}
                proposal={proposal}
                ownerName={proposal.memberName}
                onSettled={() => queryClient.invalidateQueries()}
              />
            ))
          )
        }
      </Loaded>
      <More query={list} />
    </Page>
  );
}
