import { useQuery } from '@tanstack/react-query';
import { Button, Form, Input } from 'antd';
import { useEffect, useState } from 'react';
import { api, apiUrl, type Schemas } from '../api/client';
import { FormDialog } from '../ui/FormDialog';
import { useRequired } from '../ui/rules';
import { useAccount } from './account';
import { useProofText } from './proofText';
import { useServer } from './server';

/** A provider's page opens in a window of its own, so that nothing on this one is lost. It reports back here. */
export const provedChannel = 'proved';

export const useAuthenticator = () =>
  useQuery({ queryKey: ['authenticator'], queryFn: () => api.get('/me/authenticator') });

export const prove = (body: Schemas['Proof']) => api.post('/sessions/current/reauthenticate', { body });

export function CodeField() {
  const t = useProofText();
  return (
    <Form.Item name="code" label={t('code')} rules={useRequired()} preserve={false}>
      <Input autoFocus inputMode="numeric" autoComplete="one-time-code" />
    </Form.Item>
  );
}

interface Props {
  reason?: 'critical' | 'rule' | 'authenticator';
  onDone: () => void;
  onCancel: () => void;
}

/** Asks for the password, for a visit to the provider's page, or for an authenticator's code. */
export function Reauthenticate({ reason = 'critical', onDone, onCancel }: Props) {
  const t = useProofText();
  const required = useRequired();
  const hasAuthenticator = useAuthenticator().data?.ready;
  const [byCode, setByCode] = useState(false);
  const { provesAt } = useAccount();
  const name = useServer()?.providers.find(({ code }) => code === provesAt)?.name ?? provesAt ?? '';
  const page = provesAt && !byCode && `${apiUrl}/sessions/providers/${provesAt}?again=true`;
  useEffect(() => {
    const channel = new BroadcastChannel(provedChannel);
    channel.onmessage = () => page && onDone();
    return () => channel.close();
  }, [page, onDone]);
  return (
    <FormDialog<Schemas['Proof']>
      title={t('title')}
      description={t(`why.${reason}`)}
      submitText={page ? t('page', { name }) : t('submit')}
      onClose={onCancel}
      onDone={page ? () => undefined : onDone}
      submit={page ? () => Promise.resolve(window.open(page, '_blank', 'popup,width=520,height=680')) : prove}
    >
      {byCode ? (
        <CodeField />
      ) : (
        !page && (
          <Form.Item name="password" label={t('password')} rules={required} preserve={false}>
            <Input type="password" autoComplete="current-password" />
          </Form.Item>
        )
      )}
      {hasAuthenticator && (
        <Button type="link" size="small" onClick={() => setByCode(!byCode)}>
          {t(byCode ? (provesAt ? 'usePage' : 'usePassword') : 'useCode')}
        </Button>
      )}
    </FormDialog>
  );
}
