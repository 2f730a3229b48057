import { useMutation, useQuery } from '@tanstack/react-query';
import { Switch } from 'antd';
import { api } from '../api/client';
import { useAccount } from '../session/account';
import { Section } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { useAccountText } from './text';

export function Mail() {
  const t = useAccountText();
  const { email } = useAccount().member;
  const { data, refetch } = useQuery({ queryKey: ['notifications'], queryFn: () => api.get('/me/notifications') });
  const choose = useMutation({
    mutationFn: (mail: boolean) => api.put('/me/notifications', { body: { mail } }).then(() => refetch()),
  });
  if (!data?.offered) return null;
  return (
    <Section
      title={t('mail.title')}
      description={email ? t('mail.description', { email }) : t('mail.noAddress')}
      actions={
        email && <Switch aria-label={t('mail.title')} checked={data.mail} onChange={(on) => choose.mutate(on)} />
      }
    >
      <Problem error={choose.error} />
    </Section>
  );
}
