import { Button, Modal } from 'antd';
import { api } from '../../api/client';
import { Copyable } from '../../ui/Copyable';
import { Loaded } from '../../ui/states';
import { useTimeFormat } from '../../ui/time';
import { useChange } from '../kit/change';
import { useConsoleText } from '../text';
import type { Member } from './queries';
import { useMemberText } from './text';

export const usePasswordLink = () =>
  useChange(({ id }: Member) => api.post('/admin/members/{id}/password-link', { params: { path: { id } } }));

/** Shows the link that was last asked for, once. */
export function PasswordLink({ link }: { link: ReturnType<typeof usePasswordLink> }) {
  const t = useMemberText();
  const shared = useConsoleText();
  const format = useTimeFormat();
  const member = link.variables;
  if (!member) return null;
  return (
    <Modal
      open

      title={t('link.title', { name: member.name })}
      mask={{ closable: false }}
      onCancel={link.reset}
      footer={
        <Button type="primary" onClick={link.reset}>
          {shared('done')}
        </Button>
      }
    >
      <Loaded query={{ ...link, refetch: () => link.mutateAsync(member).catch(() => undefined) }}>
        {({ url, expiresAt }) => (
          <div className="stack">
            <Copyable text={url} />
            <p>{t('link.hint', { at: format(expiresAt) })}</p>
          </div>
        )}
      </Loaded>
    </Modal>
  );
}
