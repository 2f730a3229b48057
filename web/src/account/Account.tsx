import { App, Button, Form, Input } from 'antd';
import { useState } from 'react';
import { Link } from 'react-router';
import { api } from '../api/client';
import { useAccount } from '../session/account';
import { NewPassword } from '../session/NewPassword';
import { LanguageChoice, ThemeChoice } from '../shell/preferences';
import { FormDialog } from '../ui/FormDialog';
import { useRequired } from '../ui/rules';
import { Page, Section } from '../ui/Page';
import { useRoleNames } from '../ui/roles';
import { Authenticator } from './Authenticator';
import { Connections } from './Connections';
import { Mail } from './Mail';
import { useAccountText } from './text';
import './account.css';

export default function Account() {
  const t = useAccountText();
  const { member, hasPassword } = useAccount();
  const { name, login, roles } = member;
  const roleNames = useRoleNames();
  return (
    <Page
      title={t('title')}
      description={`${name} (${login}) · ${roleNames(roles)}`}
      actions={hasPassword && <ChangePassword />}
    >
      <Section
        title={t('appearance.title')}
        description={t('appearance.description')}
        actions={
          <>
            <LanguageChoice />
            <ThemeChoice />
          </>
        }
      />
      <Mail />
      <Authenticator />
      <Section
        title={t('rules.title')}
        description={t('rules.description')}
        actions={<Link to="/rules">{t('rules.open')}</Link>}
      />
      <Connections />
      <Section
        title={t('agents.title')}
        description={t('agents.description')}
        actions={<Link to="/connected">{t('agents.open')}</Link>}
      />
    </Page>
  );
}

function ChangePassword() {
  const t = useAccountText();
  const required = useRequired();
  const { message } = App.useApp();
  const [open, setOpen] = useState(false);

  async function change({ current, password }: { current: string; password: string }) {
    await api.post('/me/password', { body: { current, new: password } });
    void message.success(t('password.changed'));
  }

  return (
    <>
      <Button onClick={() => setOpen(true)}>{t('password.change')}</Button>
      {open && (
        <FormDialog title={t('password.change')} submit={change} onClose={() => setOpen(false)}>
          <Form.Item name="current" label={t('password.current')} rules={required}>
            <Input type="password" autoComplete="current-password" />
          </Form.Item>
          <NewPassword />
        </FormDialog>
      )}
    </>
  );
}
