import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { Undo2 } from 'lucide-react';
import { Link, useNavigate } from 'react-router';
import { api } from '../api/client';
import { defineText } from '../i18n';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { type Item, keepProposal, refreshProposal, useProposal } from './queries';

const en = {
  undo: 'Undo…',
  undoes: 'This undoes an earlier change.',
  movedOn: 'This undoes an earlier change, but the record may have been edited since. Check its present values.',
  undone: 'This has been undone.',
  open: 'Its undo is not finished.',
  see: 'See the undo',
} as const;

declare module '../i18n' {
  interface Namespaces {
    undo: typeof en;
  }
}

const useUndoText = defineText('undo', en, {
  undo: '撤销…',
  undoes: '此项用于撤销之前的一次修改。',
  movedOn: '此项用于撤销之前的一次修改，但记录此后可能又被改动过，请核对当前的值。',
  undone: '此项已被撤销。',
  open: '撤销尚未完成。',
  see: '查看撤销',
});

interface Props {
  proposal: string;
  item: Item;
}

/** Offers to undo an applied item, or says how that stands. An undo says that it is one. */
export function Undo({ proposal, item }: Props) {
  const t = useUndoText();
  if (item.undo?.proposal) return <Earlier proposal={proposal} item={item} undo={item.undo.proposal} />;
  if (item.undo) return <UndoButton proposal={proposal} item={item} />;
  return item.undoes && item.state !== 'applied' && <Note>{t(item.state === 'stale' ? 'movedOn' : 'undoes')}</Note>;
}

function Earlier({ undo, ...props }: Props & { undo: string }) {
  const t = useUndoText();
  const state = useProposal(undo).data?.items[0]?.state;
  if (!state) return null;
  if (['discarded', 'expired', 'failed'].includes(state)) return <UndoButton {...props} />;
  return (
    <Note tone="info" action={<Link to={`/proposals/${undo}`}>{t('see')}</Link>}>
      {t(state === 'applied' ? 'undone' : 'open')}
    </Note>
  );
}

function UndoButton({ proposal, item }: Props) {
  const t = useUndoText();
  const navigate = useNavigate();
  const undo = useMutation({
    mutationFn: () =>
      api.post('/proposals/{id}/items/{item}/undo', { params: { path: { id: proposal, item: item.id } } }),
    onSuccess(proposed) {
      keepProposal(proposed);
      void navigate(`/proposals/${proposed.id}`);
      void refreshProposal(proposal);
    },
  });
  return (
    <>
      <Problem error={undo.error} />
      <div className="item-actions">
        {/* The second half of a double click on Confirm would land here. */}
        <Button icon={<Undo2 />} loading={undo.isPending} onClick={({ detail }) => detail < 2 && undo.mutate()}>
          {t('undo')}
        </Button>
      </div>
    </>
  );
}
