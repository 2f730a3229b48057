import { useBlocker } from 'react-router';
import { FormDialog } from '../../ui/FormDialog';
import { useReviewText } from './text';

/** The options of a navigation that loses nothing, since what was edited is saved or removed. */
export const settled = { state: 'settled' };

/** Asks before leaving, for as long as it is rendered. */
export function LeavingGuard() {
  const t = useReviewText();
  const blocker = useBlocker(({ nextLocation }) => nextLocation.state !== settled.state);
  if (blocker.state !== 'blocked') return null;
  return (
    <FormDialog
      title={t('leave.title')}
      description={t('leave.effect')}
      submitText={t('leave.confirm')}
      submit={() => Promise.resolve()}
      onDone={() => blocker.proceed()}
      onClose={() => blocker.reset()}
    />
  );
}
