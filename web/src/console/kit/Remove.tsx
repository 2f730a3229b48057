import { Button } from 'antd';
import { Trash2 } from 'lucide-react';
import { useState } from 'react';
import { FormDialog } from '../../ui/FormDialog';
import { useCommonText } from '../../ui/text';
import { useChange } from './change';

interface Props {
  title: string;
  effect: string;
  remove: () => Promise<unknown>;
  onDone: () => unknown;
}

/** A button that removes something, after saying what goes with it. */
export function Remove({ title, effect, remove, onDone }: Props) {
  const t = useCommonText();
  const [asking, setAsking] = useState(false);
  const removal = useChange(remove, onDone);
  return (
    <>
      <Button type="text" danger icon={<Trash2 />} onClick={() => setAsking(true)}>
        {t('remove')}
      </Button>
      {asking && (
        <FormDialog
          danger
          title={title}
          description={effect}
          submitText={t('remove')}
          submit={() => removal.mutateAsync()}
          onClose={() => setAsking(false)}
        />
      )}
    </>
  );
}
