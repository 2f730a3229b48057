import { useQuery } from '@tanstack/react-query';
import { Button, Form } from 'antd';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { FormDialog } from '../../ui/FormDialog';
import { Note } from '../../ui/Note';
import { Page, Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useChange } from '../kit/change';
import { Words } from '../kit/fields';
import { useConsoleText } from '../text';
import { SyncReport } from '../vendors/MemberSync';
import { type Provider, ProviderEditor } from './ProviderEditor';
import { usePeopleText } from './text';

export function SignIn() {
  const t = usePeopleText();
  const shared = useConsoleText();
  const query = useQuery({ queryKey: ['admin', 'sign-in'], queryFn: () => api.get('/admin/sign-in') });
  const [editing, setEditing] = useState<Provider | 'new'>();
  return (
    <Page
      title={shared('nav.signIn')}
      description={t('signIn.description')}
      actions={
        <Button type="primary" icon={<Plus />} onClick={() => setEditing('new')}>
          {t('signIn.add')}
        </Button>
      }
    >
      <Loaded query={query}>
        {({ providers, emergencyAdmins }) => (
          <>
            {providers.map((provider) => (
              <ProviderSection key={provider.code} provider={provider} onEdit={() => setEditing(provider)} />
            ))}
            <Passwords admins={emergencyAdmins} />
          </>
        )}
      </Loaded>
      {editing && (
        <ProviderEditor
          provider={editing === 'new' ? undefined : editing}
          taken={query.data?.providers.map(({ code }) => code) ?? []}
          onClose={() => setEditing(undefined)}
        />
      )}
    </Page>
  );
}

function ProviderSection({ provider: { code, name, kind, url }, onEdit }: { provider: Provider; onEdit: () => void }) {
  const t = usePeopleText();
  const shared = useConsoleText();
  const params = { path: { code } };
  const test = useChange(() => api.post('/admin/sign-in/providers/{code}/test', { params }));
  const sync = useChange(() => api.post('/admin/sign-in/providers/{code}/sync', { params }));
  const latest = sync.submittedAt > test.submittedAt ? sync : test;
  return (
    <Section
      title={name ?? code}
      description={`${t(`kind.${kind}`)} · ${url}`}
      actions={
        <>
          <Button loading={test.isPending} onClick={() => test.mutate()}>
            {t('test')}
          </Button>
          {kind !== 'oidc' && (
            <Button loading={sync.isPending} onClick={() => sync.mutate()}>
              {t('signIn.sync')}
            </Button>
          )}
          <Button onClick={onEdit}>{shared('edit')}</Button>
        </>
      }
    >
      <Problem error={latest.error} />
      {latest === test && test.data && (
        <Note tone="good">
          {kind === 'oidc' ? t('signIn.issuerWorks') : t('signIn.admits', { people: test.data.people ?? 0 })}
        </Note>
      )}
      {latest === sync && sync.data && <SyncReport report={sync.data} />}
    </Section>
  );
}

function Passwords({ admins }: { admins: string[] }) {
  const t = usePeopleText();
  const [editing, setEditing] = useState(false);
  const save = useChange((body: Schemas['EmergencyAdmins']) => api.put('/admin/sign-in/emergency', { body }));
  return (
    <Section
      title={t('passwords.title')}
      description={admins.length ? t('passwords.off', { admins: admins.join(', ') }) : t('passwords.on')}
      actions={<Button onClick={() => setEditing(true)}>{t('passwords.change')}</Button>}
    >
      {editing && (
        <FormDialog<Schemas['EmergencyAdmins']>
          title={t('passwords.change')}
          description={t('passwords.effect')}
          initial={{ emergencyAdmins: admins }}
          submit={save.mutateAsync}
          onClose={() => setEditing(false)}
        >
          <Form.Item name="emergencyAdmins" label={t('passwords.logins')}>
            <Words />
          </Form.Item>
        </FormDialog>
      )}
    </Section>
  );
}
