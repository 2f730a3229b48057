import { ApiError } from '../../api/client';
import { FormDialog } from '../../ui/FormDialog';
import { useChange } from '../kit/change';
import { useSkillText } from './text';

/**
 * A change to skills or agents. If it would leave capabilities without the roles that their agents gave them,
 * the server refuses it, and `dialog` asks before it is sent again.
 */
export function useConsentedChange<Result>(
  change: (query: { open: boolean }) => Promise<Result>,
  onDone?: (result: Result) => unknown,
) {
  const t = useSkillText();
  const first = useChange(() => change({ open: false }), onDone);
  const again = useChange(() => change({ open: true }), onDone);
  const refusal = first.error instanceof ApiError && first.error.code === 'opens_capabilities' ? first.error : null;
  return {
    run: () => first.mutate(),
    isPending: first.isPending,
    error: refusal ? null : first.error,
    dialog: refusal && (
      <FormDialog
        danger
        title={t('opens.title')}
        description={t('opens.effect')}
        submitText={t('opens.confirm')}
        submit={() => again.mutateAsync()}
        onClose={first.reset}
      >
        <p className="row opened">
          {refusal.params?.capabilities?.split(', ').map((code) => (
            <code key={code} className="chip">
              {code}
            </code>
          ))}
        </p>
      </FormDialog>
    ),
  };
}
