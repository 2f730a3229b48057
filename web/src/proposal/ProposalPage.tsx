import { useParams } from 'react-router';
import { RunCard } from '../flow/RunCard';
import { Page } from '../ui/Page';
import { StoredProposal } from './ProposalCard';
import { useProposal } from './queries';
import { useProposalText } from './text';

/** Where a proposal's link leads. */
export default function ProposalPage() {
  const t = useProposalText();
  const { id = '' } = useParams();
  const run = useProposal(id).data?.run;
  return (
    <Page title={t('page.title')} description={t('page.description')}>
      {run ? <RunCard id={run} /> : <StoredProposal key={id} id={id} />}
    </Page>
  );
}
