import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { api } from '../api/client';
import { defineText } from '../i18n';
import { Copyable } from '../ui/Copyable';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Fields } from '../ui/Value';
import { type Item, refreshProposal } from './queries';

const en = {
  waits: '{{names}}: for you alone, and shown only once.',
  show: 'Show',
  shown: 'Copy this now. It cannot be shown again.',
} as const;

declare module '../i18n' {
  interface Namespaces {
    reveal: typeof en;
  }
}

const useRevealText = defineText('reveal', en, {
  waits: '{{names}}：仅你可见，且只显示一次。',
  show: '显示',
  shown: '请立即复制，之后无法再次显示。',
});

/** Shows, once, the secrets that an applied item has made. */
export function Reveal({ proposal, item }: { proposal: string; item: Item }) {
  const t = useRevealText();
  const reveal = useMutation({
    mutationFn: () =>
      api.post('/proposals/{id}/items/{item}/reveal', { params: { path: { id: proposal, item: item.id } } }),
    gcTime: 0,
    onSuccess: () => void refreshProposal(proposal),
  });
  if (reveal.data) {
    return (
      <>
        <Note tone="warn">{t('shown')}</Note>
        <Fields
          fields={reveal.data.items.map(({ name, value }) => ({ label: name, value: <Copyable text={value} /> }))}
        />
      </>
    );
  }
  if (!item.reveal) return null;
  const show = (
    // The second half of a double click on Confirm could land here.
    <Button loading={reveal.isPending} onClick={({ detail }) => detail < 2 && reveal.mutate()}>
      {t('show')}
    </Button>
  );
  return (
    <>
      <Note tone="info" action={show}>
        {t('waits', { names: item.reveal.join(', ') })}
      </Note>
      <Problem error={reveal.error} />
    </>
  );
}
