import { lazy, type ReactNode, Suspense, useState } from 'react';
import { toJson } from '../api/json';
import { ReviewInApp } from '../app/RecordLink';
import { ItemActions } from './actions';
import { ItemView } from './ItemView';
import { own } from './Looked';
import { type Deciding, isUndecided, type Item, type Proposal } from './queries';
import { Suggestions } from './Remarks';
import { Reveal } from './Reveal';
import { Undo } from './Undo';

const Editor = lazy(() => import('./Editor'));

interface Props {
  proposal: Proposal;
  item: Item;
  /** Absent for someone else's item. */
  deciding?: Deciding;
  /** Why the last decision on this item was refused. */
  failure: ReactNode;
  onSettle: () => void;
}

/** An item with what can be done about it: editing, answering and deciding. */
export function DecidableItem({ proposal, item, deciding, failure, onSettle }: Props) {
  const [open, setOpen] = useState(false);
  const inFlow = proposal.kind === 'flow';
  const schema = isUndecided(item) && deciding ? own(proposal.schemas, item.capability) : undefined;
  const asking = item.state === 'pending' && item.mark === 'choose';
  const mayEdit = !!schema && (item.asks !== undefined || (!inFlow && item.changes.length > 0));
  return (
    <ItemView item={item}>
      {!!schema && item.suggested && <Suggestions proposalId={proposal.id} item={item} />}
      {deciding && <ReviewInApp proposal={proposal.id} item={item} />}
      {failure}
      {deciding && <Reveal proposal={proposal.id} item={item} />}
      {deciding && <Undo proposal={proposal.id} item={item} />}
      {mayEdit && (open || asking) && (
        <Suspense>
          <Editor
            key={toJson([open, item.asks ?? []])}
            proposalId={proposal.id}
            item={item}
            schema={schema}
            onlyAsks={inFlow || !open}
            onClose={open ? () => setOpen(false) : undefined}
          />
        </Suspense>
      )}
      {!(mayEdit && open) && (
        <ItemActions
          item={item}
          deciding={inFlow && item.state !== 'unknown' ? undefined : deciding}
          onSettle={onSettle}
          onEdit={mayEdit ? () => setOpen(true) : undefined}
        />
      )}
    </ItemView>
  );
}
