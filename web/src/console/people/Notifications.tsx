import { useQuery } from '@tanstack/react-query';
import { App, Button, Checkbox, Form, Input, InputNumber } from 'antd';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { Page, Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useChange } from '../kit/change';
import { Group, SecretInput, useRules } from '../kit/fields';
import { FormPanel } from '../kit/Panel';
import { useConsoleText } from '../text';
import { CertificateField } from './ProviderEditor';
import { usePeopleText } from './text';

type Spec = Schemas['NotifySpec'];
type Values = Schemas['NotificationsInput'];

export function Notifications() {
  const t = usePeopleText();
  const shared = useConsoleText();
  const query = useQuery({ queryKey: ['admin', 'notifications'], queryFn: () => api.get('/admin/notifications') });
  const [editing, setEditing] = useState(false);
  return (
    <Page
      title={shared('nav.notifications')}
      description={t('notify.description')}
      actions={
        <Button type="primary" disabled={!query.data} onClick={() => setEditing(true)}>
          {shared('edit')}
        </Button>
      }
    >
      <Loaded query={query}>
        {(spec) => (
          <>
            <Channel channel="mail" address={spec.mail?.url} />
            <Channel channel="webhook" address={spec.webhook && URL.parse(spec.webhook.url)?.origin} />
            {editing && <Editor saved={spec} onClose={() => setEditing(false)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Channel({ channel, address }: { channel: 'mail' | 'webhook'; address?: string }) {
  const t = usePeopleText();
  const { message } = App.useApp();
  const test = useChange(
    () => api.post('/admin/notifications/test', { body: { channel } }),
    () => message.success(t('notify.sent')),
  );
  return (
    <Section
      title={t(`notify.${channel}`)}
      description={address ?? t('notify.off')}
      actions={
        address && (
          <Button loading={test.isPending} onClick={() => test.mutate()}>
            {t('notify.test')}
          </Button>
        )
      }
    >
      <Problem error={test.error} />
    </Section>
  );
}

function Editor({ saved, onClose }: { saved: Spec; onClose: () => void }) {
  const t = usePeopleText();
  const shared = useConsoleText();
  const rules = useRules();
  const [form] = Form.useForm<Values>();
  const mailUrl = Form.useWatch<string | undefined>(['mail', 'url'], form);
  const save = useChange(
    ({ mail, webhook, digestMinutes, ...secrets }: Values) =>
      api.put('/admin/notifications', {
        body: {
          ...secrets,
          digestMinutes: digestMinutes || undefined,
          mail: mail?.url ? mail : undefined,
          webhook: webhook?.url ? webhook : undefined,
        },
      }),
    onClose,
  );
  return (
    <FormPanel title={shared('nav.notifications')} form={form} initial={saved} save={save} onClose={onClose}>
      <Form.Item name="digestMinutes" label={t('notify.minutes')}>
        <InputNumber min={1} precision={0} controls={false} placeholder="60" />
      </Form.Item>
      <Group title={t('notify.mail')} hint={t('notify.mailHint')}>
        <div className="pair">
          <Form.Item name={['mail', 'url']} label={t('notify.server')}>
            <Input inputMode="url" placeholder="smtps://mail.example.com" />
          </Form.Item>
          <Form.Item name={['mail', 'from']} label={t('notify.from')} rules={mailUrl ? rules.required : []}>
            <Input inputMode="email" autoCapitalize="none" />
          </Form.Item>
          <Form.Item name={['mail', 'username']} label={t('notify.username')}>
            <Input autoCapitalize="none" />
          </Form.Item>
          <Form.Item name="mailPassword" label={t('ldap.secret')}>
            <SecretInput stored={!!saved.mail?.username && mailUrl === saved.mail.url} />
          </Form.Item>
        </div>
        <CertificateField name={['mail', 'ca']} />
        <Form.Item name={['mail', 'unencrypted']} valuePropName="checked">
          <Checkbox>{t('notify.unencrypted')}</Checkbox>
        </Form.Item>
      </Group>
      <Group title={t('notify.webhook')} hint={t('notify.webhookHint')}>
        <Form.Item name={['webhook', 'url']} label={t('ldap.url')}>
          <Input inputMode="url" />
        </Form.Item>
        <Form.Item name="webhookSecret" label={t('notify.secret')} extra={t('notify.secretHint')}>
          <SecretInput stored={!!saved.webhook} />
        </Form.Item>
        <CertificateField name={['webhook', 'ca']} />
      </Group>
    </FormPanel>
  );
}
