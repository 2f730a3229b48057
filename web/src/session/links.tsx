// The pages of one-time links. The token follows the #, which keeps it out of servers' logs.
import { useMutation } from '@tanstack/react-query';
import { Button, Form, Input } from 'antd';
import type { ReactNode } from 'react';
import { useLocation } from 'react-router';
import { api, type Schemas } from '../api/client';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { useRequired } from '../ui/rules';
import { startAfresh } from './account';
import { Entrance } from './Entrance';
import { NewPassword } from './NewPassword';
import { useSessionText } from './text';

interface Props {
  purpose: 'setup' | 'choose';
  redeem: (values: Schemas['Setup']) => Promise<unknown>;
  children?: ReactNode;
}

function LinkForm({ purpose, redeem, children }: Props) {
  const t = useSessionText();
  const token = useLocation().hash.slice(1);
  const submit = useMutation({
    mutationFn: (values: Schemas['Setup']) => redeem({ ...values, token }),
    onSuccess: () => startAfresh(purpose === 'setup' ? 'console' : ''),
  });
  return (
    <Entrance title={t(`${purpose}.title`)}>
      <Problem error={submit.error} />
      {token ? (
        <Form name={purpose} layout="vertical" requiredMark={false} onFinish={submit.mutate}>
          {children}
          <NewPassword />
          <Button type="primary" htmlType="submit" block loading={submit.isPending}>
            {t(`${purpose}.submit`)}
          </Button>
        </Form>
      ) : (
        <Note tone="bad">{t('noToken')}</Note>
      )}
    </Entrance>
  );
}

export function Setup() {
  const t = useSessionText();
  const rules = useRequired();
  return (
    <LinkForm
      purpose="setup"
      redeem={({ token, name, login, password }) => api.post('/setup', { body: { token, name, login, password } })}
    >
      <Form.Item name="name" label={t('name')} rules={rules}>
        <Input autoComplete="name" />
      </Form.Item>
      <Form.Item name="login" label={t('login')} rules={rules}>
        <Input autoComplete="username" autoCapitalize="none" />
      </Form.Item>
    </LinkForm>
  );
}

export function ChoosePassword() {
  return (
    <LinkForm
      purpose="choose"
      redeem={({ token, password }) => api.post('/passwords', { body: { token, password } })}
    />
  );
}
