import { FilePenLine, Stamp } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { Link } from 'react-router';
import { hasCode } from '../api/client';
import { Problem } from '../ui/Problem';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { AllActions, FlowActions } from './actions';
import { DecidableItem } from './DecidableItem';
import { LongDraft } from './LongDraft';
import { type Deciding, type Item, type Proposal, refreshProposal, useDecision, useProposal } from './queries';
import { useProposalText } from './text';
import './proposal.css';

const Reauthenticate = lazy(async () => ({ default: (await import('../session/Reauthenticate')).Reauthenticate }));
const Settle = lazy(async () => ({ default: (await import('./dialogs')).Settle }));

/** The most items that a draft shows in full. */
const shortDraft = 6;

interface Props {
  proposal: Proposal;
  /** Given for someone else's proposal, as in the administrators' queue of unknown items. */
  ownerName?: string;
  /** Leaves out the link to the conversation. */
  inConversation?: boolean;
  /** Called once a person has recorded what happened to an item. */
  onSettled?: () => unknown;
}

/** A draft or a card, drawn only from the stored proposal. */
export function ProposalCard({ proposal, ownerName, inConversation, onSettled }: Props) {
  const t = useProposalText();
  const { id, kind, items, client, conversation } = proposal;
  const deciding = useDecision(id);
  const [settling, setSettling] = useState<Item>();
  const mine = ownerName === undefined;
  const needsPassword = hasCode(deciding.error, 'reauthenticate');
  const failure = !needsPassword && <Problem error={deciding.error} />;
  const failedAlone = deciding.variables?.items.length === 1 ? deciding.variables.items[0].id : undefined;
  const Actions = kind === 'flow' ? FlowActions : AllActions;
  const whole = (item: Item, failed: boolean) => (
    <DecidableItem
      key={item.id}
      proposal={proposal}
      item={item}
      deciding={mine ? deciding : undefined}
      failure={failed && failure}
      onSettle={() => setSettling(item)}
    />
  );

  return (
    <article className="proposal sheet" aria-label={t(`kind.${kind}`)} tabIndex={-1}>
      <div className="proposal-head">
        <strong>
          {kind === 'draft' ? <FilePenLine /> : <Stamp />}
          {t(`kind.${kind}`)}
        </strong>
        {items.length > 1 && <span>{t('items', { count: items.length })}</span>}
        {!mine && <span>{t('owner', { name: ownerName })}</span>}
        {client && <span className="proposal-client">{t('byClient', { client })}</span>}
        {mine && conversation && !inConversation && (
          <Link to={`/conversations/${conversation}`}>{t('conversation')}</Link>
        )}
        <Time at={proposal.createdAt} />
      </div>
      {mine && kind === 'draft' && items.length > shortDraft ? (
        // Its rows may be closed, so a refusal is said below them all.
        <LongDraft items={items} deciding={deciding} failure={failure} whole={(item) => whole(item, false)} />
      ) : (
        <>
          {items.map((item) => whole(item, failedAlone === item.id))}
          <div className="proposal-foot">
            {!failedAlone && failure}
            {mine && <Actions items={items} deciding={deciding} />}
          </div>
        </>
      )}
      <Suspense>
        {needsPassword && <PasswordFirst deciding={deciding} />}
        {settling && (
          <Settle
            proposalId={id}
            item={settling}
            onDone={onSettled ?? (() => refreshProposal(id))}
            onClose={() => setSettling(undefined)}
          />
        )}
      </Suspense>
    </article>
  );
}

/** Repeats the refused decision, with the revisions that were shown, once the password has been given. */
function PasswordFirst({ deciding }: { deciding: Deciding }) {
  if (!deciding.isError) return null;
  return <Reauthenticate onDone={() => deciding.mutate(deciding.variables)} onCancel={deciding.reset} />;
}

/** One of the member's own proposals, kept current. */
export function StoredProposal({ id, inConversation }: { id: string; inConversation?: boolean }) {
  return (
    <Loaded query={useProposal(id)}>
      {(proposal) => <ProposalCard proposal={proposal} inConversation={inConversation} />}
    </Loaded>
  );
}
