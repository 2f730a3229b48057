import { useMutation } from '@tanstack/react-query';
import { Route, ThumbsDown } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { Problem } from '../ui/Problem';
import { type TurnPath, useMarked, withdraw } from './marks';
import { useTraceText } from './text';
import './trace.css';

const OwnTrace = lazy(async () => ({ default: (await import('./dialogs')).OwnTrace }));
const MarkDialog = lazy(async () => ({ default: (await import('./dialogs')).MarkDialog }));

interface Props {
  path: TurnPath;
  /** The model said something, which can be inaccurate. */
  answered: boolean;
  refused: boolean;
}

/** What a member can do with a turn that has ended. */
export function TurnActions({ path, answered, refused }: Props) {
  const t = useTraceText();
  const [dialog, setDialog] = useState<'trace' | 'mark'>();
  const close = () => setDialog(undefined);
  const marked = useMarked(path);
  const withdrawal = useMutation({ mutationFn: () => withdraw(path) });
  return (
    <>
      <div className="turn-actions row faint">
        <button className="bare" onClick={() => setDialog('trace')}>
          <Route /> {t(refused ? 'why' : 'title')}
        </button>
        {answered && (
          <button className="bare" onClick={() => (marked ? withdrawal.mutate() : setDialog('mark'))}>
            <ThumbsDown fill={marked ? 'currentColor' : 'none'} />{' '}
            {marked ? `${t('mark.done')} · ${t('mark.withdraw')}` : t('mark.action')}
          </button>
        )}
      </div>
      <Problem error={withdrawal.error} />
      <Suspense>
        {dialog === 'trace' && <OwnTrace path={path} onClose={close} />}
        {dialog === 'mark' && <MarkDialog path={path} onClose={close} />}
      </Suspense>
    </>
  );
}
