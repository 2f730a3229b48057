import { useQuery } from '@tanstack/react-query';
import { Button, Form, Input } from 'antd';
import { useState } from 'react';
import { api, type Schemas } from '../api/client';
import { FormDialog } from '../ui/FormDialog';
import { useRequired } from '../ui/rules';
import { useProofText } from './proofText';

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
  reason?: 'critical' | 'rule';
  onDone: () => void;
  onCancel: () => void;
}

/** Asks for the password, or for an authenticator's code. */
export function Reauthenticate({ reason = 'critical', onDone, onCancel }: Props) {
  const t = useProofText();
  const required = useRequired();
  const hasAuthenticator = useAuthenticator().data?.ready;
  const [byCode, setByCode] = useState(false);
  return (
    <FormDialog
      title={t('title')}
      description={t(`why.${reason}`)}
      submitText={t('submit')}
      onClose={onCancel}
      onDone={onDone}
      submit={prove}
    >
      {byCode ? (
        <CodeField />
      ) : (
        <Form.Item name="password" label={t('password')} rules={required} preserve={false}>
          <Input type="password" autoComplete="current-password" />
        </Form.Item>
      )}
      {hasAuthenticator && (
        <Button type="link" size="small" onClick={() => setByCode(!byCode)}>
          {t(byCode ? 'usePassword' : 'useCode')}
        </Button>
      )}
    </FormDialog>
  );
}
