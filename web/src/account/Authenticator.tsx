import { useMutation } from '@tanstack/react-query';
import { Button, Form, Input, QRCode } from 'antd';
import { useState } from 'react';
import { api, type Schemas } from '../api/client';
import { useAccount } from '../session/account';
import { CodeField, prove, Reauthenticate, useAuthenticator } from '../session/Reauthenticate';
import { Copyable } from '../ui/Copyable';
import { FormDialog } from '../ui/FormDialog';
import { Badge } from '../ui/Note';
import { Section } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { useRequired } from '../ui/rules';
import { Loaded } from '../ui/states';
import { useAccountText } from './text';

export function Authenticator() {
  const t = useAccountText();
  const required = useRequired();
  const state = useAuthenticator();
  const [step, setStep] = useState<'password' | 'remove' | Schemas['Enrolment']>();
  const close = () => setStep(undefined);
  const { provesAt } = useAccount();
  const begin = useMutation({
    mutationFn: () => api.post('/me/authenticator', { body: { password: '' } }),
    gcTime: 0,
    onSettled: (enrolment) => setStep(enrolment),
  });
  const actions = ({ ready }: { ready: boolean }) => (
    <>
      {ready && <Badge tone="good">{t('authenticator.ready')}</Badge>}
      <Button onClick={() => setStep(ready ? 'remove' : 'password')}>
        {t(ready ? 'authenticator.remove' : 'authenticator.add')}
      </Button>
    </>
  );
  return (
    <Section
      title={t('authenticator.title')}
      description={t('authenticator.description')}
      actions={<Loaded query={state}>{actions}</Loaded>}
    >
      <Problem error={begin.error} />
      {step === 'password' && provesAt && (
        <Reauthenticate reason="authenticator" onDone={() => begin.mutate()} onCancel={close} />
      )}
      {step === 'password' && !provesAt && (
        <FormDialog<Schemas['PasswordCheck']>
          title={t('authenticator.add')}
          submitText={t('authenticator.next')}
          submit={(body) => api.post('/me/authenticator', { body }).then(setStep)}
          onDone={() => undefined}
          onClose={close}
        >
          <Form.Item name="password" label={t('password.current')} rules={required}>
            <Input type="password" autoComplete="current-password" />
          </Form.Item>
        </FormDialog>
      )}
      {typeof step === 'object' && (
        <FormDialog<Schemas['Proof']>
          title={t('authenticator.add')}
          description={t('authenticator.scan')}
          submit={(proof) => prove(proof).then(() => state.refetch())}
          onClose={close}
        >
          <div className="enrolment stack">
            <QRCode type="svg" value={step.url} color="#000" bgColor="#fff" title={t('authenticator.picture')} />
            <Copyable text={step.secret} />
          </div>
          <CodeField />
        </FormDialog>
      )}
      {step === 'remove' && (
        <FormDialog
          danger
          title={t('authenticator.remove')}
          description={t('authenticator.removeQuestion')}
          submitText={t('authenticator.remove')}
          submit={() => api.delete('/me/authenticator').then(() => state.refetch())}
          onClose={close}
        />
      )}
    </Section>
  );
}
