import { useMutation } from '@tanstack/react-query';
import { Button, Divider, Form, Input, Segmented } from 'antd';
import { ArrowRight } from 'lucide-react';
import { useState } from 'react';
import { useLocation, useSearchParams } from 'react-router';
import { api, apiUrl, type Schemas } from '../api/client';
import { accountKey, queryClient } from '../api/queries';
import { useErrorText } from '../i18n/errors';
import { Initial } from '../shell/Brand';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { useRoleNames } from '../ui/roles';
import { useRequired } from '../ui/rules';
import { Entrance } from './Entrance';
import { useServer } from './server';
import { useSessionText } from './text';

async function enter() {
  // Whoever signs in may not be the member whose sign-in ended.
  queryClient.removeQueries({ type: 'inactive' });
  await queryClient.invalidateQueries({ queryKey: accountKey });
}

const ownAccount = '';

export default function SignIn({ expired }: { expired: boolean }) {
  const t = useSessionText();
  const errorText = useErrorText();
  const rules = useRequired();
  const server = useServer();
  const providers = server?.providers ?? [];
  const [chosen, choose] = useState<string>();
  const provider = providers.find(({ code }) => code === (chosen ?? providers[0]?.code));
  const refused = useSearchParams()[0].get('refused');
  const { pathname, search } = useLocation();
  const next = encodeURIComponent(refused ? '' : pathname.slice(1) + search);
  const signIn = useMutation({
    mutationFn: (body: Schemas['SignIn']) => api.post('/sessions', { body: { ...body, provider: provider?.code } }),
    onSuccess: enter,
  });
  return (
    <Entrance title={t('signIn')}>
      {expired && <Note tone="info">{t('expired')}</Note>}
      {server?.needsSetup && <Note tone="info">{t('needsSetup')}</Note>}
      {server?.demo && <SampleMembers members={server.demo.members} />}
      {providers.length > 0 && (
        <Segmented
          block
          aria-label={t('account')}
          options={[
            ...providers.map(({ code, name }) => ({ value: code, label: name })),
            { value: ownAccount, label: t('ownAccount') },
          ]}
          value={provider?.code ?? ownAccount}
          onChange={(code) => {
            choose(code);
            signIn.reset();
          }}
        />
      )}
      {refused && chosen === undefined && (
        <Note tone="bad">
          {refused === 'not_admitted' || refused === 'provider_failed' ? errorText(refused) : t('providerRefused')}
        </Note>
      )}
      <Problem error={signIn.error} />
      {provider?.ownPage ? (
        <Button type="primary" block href={`${apiUrl}/sessions/providers/${provider.code}?next=${next}`}>
          {t('providerPage', { name: provider.name })}
        </Button>
      ) : (
        <Form name="signIn" layout="vertical" requiredMark={false} onFinish={signIn.mutate}>
          <Form.Item name="login" label={t('login')} rules={rules}>
            <Input autoComplete="username" autoCapitalize="none" />
          </Form.Item>
          <Form.Item name="password" label={t('password')} rules={rules}>
            <Input type="password" autoComplete="current-password" />
          </Form.Item>
          <Button type="primary" htmlType="submit" block loading={signIn.isPending}>
            {t('signIn')}
          </Button>
        </Form>
      )}
    </Entrance>
  );
}

function SampleMembers({ members }: { members: Schemas['DemoMember'][] }) {
  const t = useSessionText();
  const roleNames = useRoleNames();
  const signIn = useMutation({
    mutationFn: (login: string) => api.post('/demo/sessions', { body: { login } }),
    onSuccess: enter,
  });
  return (
    <div className="stack">
      <p className="faint">{t('demo')}</p>
      {members.map(({ login, name, roles }) => (
        <button key={login} className="bare sample-member" onClick={() => signIn.mutate(login)}>
          <Initial name={name} />
          <span>
            <strong>{name}</strong>
            <span className="faint">{roleNames(roles)}</span>
          </span>
          <ArrowRight />
        </button>
      ))}
      <Problem error={signIn.error} />
      <Divider plain size="small">
        <span className="faint">{t('orPassword')}</span>
      </Divider>
    </div>
  );
}
