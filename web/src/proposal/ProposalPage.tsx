import { useParams } from 'react-router';
import { Page } from '../ui/Page';
import { StoredProposal } from './ProposalCard';
import { useProposalText } from './text';

/** Where a proposal's link leads. */
export default function ProposalPage() {
  const t = useProposalText();
  const { id = '' } = useParams();
  return (
    <Page title={t('page.title')} description={t('page.description')}>
      <StoredProposal key={id} id={id} />
    </Page>
  );
}
