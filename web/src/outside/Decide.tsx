import { useParams } from 'react-router';
import FormCard from '../businessform/FormCard';
import { RunCard } from '../flow/RunCard';
import { StoredProposal } from '../proposal/ProposalCard';
import { useProposal } from '../proposal/queries';
import { Page } from '../ui/Page';
import { useOutsideText } from './text';

/** Where the link leads that an outside client is given for a proposal, a flow's run or a form. */
export default function Decide() {
  const t = useOutsideText();
  const { id = '' } = useParams();
  return (
    <Page title={t('decide.title')} description={t('decide.description')}>
      <Begun key={id} id={id} />
    </Page>
  );
}

function Begun({ id }: { id: string }) {
  if (id.startsWith('frm_')) return <FormCard id={id} outside />;
  return id.startsWith('run_') ? <RunCard id={id} /> : <Proposed id={id} />;
}

function Proposed({ id }: { id: string }) {
  const run = useProposal(id).data?.run;
  return run ? <RunCard id={run} /> : <StoredProposal id={id} />;
}
