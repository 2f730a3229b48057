import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { api } from '../api/client';
import { accountKey, queryClient } from '../api/queries';
import { useAccount } from '../session/account';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { useTimeFormat } from '../ui/time';
import { useShellText } from './text';

/** What a member must know on every page. */
export function Notices() {
  const t = useShellText();
  const format = useTimeFormat();
  const {
    member: { notice },
    settings,
  } = useAccount();
  const dismiss = useMutation({
    mutationFn: () => api.delete('/me/notice'),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: accountKey }),
  });
  return (
    <div className="notices" role="status">
      {notice && (
        <Note
          tone="warn"
          action={
            <Button size="small" onClick={() => dismiss.mutate()}>
              {t('notice.dismiss')}
            </Button>
          }
        >
          <strong>{t(`notice.${notice.kind}`, { by: notice.by || t('notice.someone'), at: format(notice.at) })}</strong>
          <p>{t('notice.effect')}</p>
        </Note>
      )}
      <Problem error={dismiss.error} />
      {settings.writesStopped && <Note tone="warn">{t('writesStopped')}</Note>}
    </div>
  );
}
