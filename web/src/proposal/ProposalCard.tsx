import { FilePenLine, Stamp } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { Link } from 'react-router';
import { hasCode } from '../api/client';
import { Problem } from '../ui/Problem';
import { Loaded } from '../ui/states';
import { Time } from '../ui/time';
import { DecisionButton, ItemActions, ItemView } from './ItemView';
import { type Deciding, type Item, type Proposal, refreshProposal, useDecision, useProposal } from './queries';
import { useProposalText } from './text';
import './proposal.css';

const Reauthenticate = lazy(async () => ({ default: (await import('../session/Reauthenticate')).Reauthenticate }));
const Settle = lazy(async () => ({ default: (await import('./dialogs')).Settle }));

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
      {items.map((item) => (
        <ItemView key={item.id} item={item}>
          {failedAlone === item.id && failure}
          <ItemActions
            item={item}
            deciding={mine && (kind !== 'flow' || item.state === 'unknown') ? deciding : undefined}
            onSettle={() => setSettling(item)}
          />
        </ItemView>
      ))}
      <div className="proposal-foot">
        {!failedAlone && failure}
        {mine &&
          (kind === 'flow' ? (
            <FlowActions items={items} deciding={deciding} />
          ) : (
            <AllActions items={items} deciding={deciding} />
          ))}
      </div>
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

const several = (items: Item[]): items is [Item, ...Item[]] => items.length > 1;

function AllActions({ items, deciding }: { items: Item[]; deciding: Deciding }) {
  const t = useProposalText();
  const undecided = items.filter(({ state }) => state === 'pending' || state === 'stale');
  const low = undecided.filter(({ state, impact }) => state === 'pending' && impact === 'low');
  if (!several(undecided)) return null;
  return (
    <div className="item-actions">
      <p className="faint">{undecided.some(({ impact }) => impact !== 'low') && t('alone')}</p>
      <DecisionButton deciding={deciding} verb="discard" items={undecided}>
        {t('discardAll')}
      </DecisionButton>
      {several(low) && (
        <DecisionButton deciding={deciding} verb="apply" items={low}>
          {t(low.length === undecided.length ? 'confirmAll' : 'confirmLow', { count: low.length })}
        </DecisionButton>
      )}
    </div>
  );
}

/** A flow's writes go in their order: the next low-impact ones together, and any other by itself. */
function FlowActions({ items, deciding }: { items: Item[]; deciding: Deciding }) {
  const t = useProposalText();
  const [next, ...rest] = items.filter(({ state }) => state === 'pending');
  if (!next) return null;
  const alone = [next, ...rest].findIndex(({ impact }) => impact !== 'low');
  const along = alone < 0 ? rest : rest.slice(0, Math.max(alone - 1, 0));
  const count = along.length + 1;
  const single =
    rest.length > 0 ? t('confirmNext', { title: next.title, number: items.indexOf(next) + 1 }) : t('confirm');
  return (
    <div className="item-actions">
      <p className="faint">{alone >= 0 && rest.length > 0 && t('alone')}</p>
      <DecisionButton deciding={deciding} verb="discard" items={[next, ...rest]}>
        {t('stopFlow')}
      </DecisionButton>
      <DecisionButton key={next.id} deciding={deciding} verb="apply" items={[next, ...along]}>
        {count > 1 ? t(alone < 0 ? 'confirmAll' : 'confirmLow', { count }) : single}
      </DecisionButton>
    </div>
  );
}

/** One of the member's own proposals, kept current. */
export function StoredProposal({ id, inConversation }: { id: string; inConversation?: boolean }) {
  return (
    <Loaded query={useProposal(id)}>
      {(proposal) => <ProposalCard proposal={proposal} inConversation={inConversation} />}
    </Loaded>
  );
}
