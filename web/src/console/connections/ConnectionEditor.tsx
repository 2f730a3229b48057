import { Checkbox, Form, Input, InputNumber, Segmented, Select } from 'antd';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { useChange } from '../kit/change';
import { FormPanel } from '../kit/Panel';
import { Choices, Group, RolesSelect, sameOrigin, SecretInput, useRules } from '../kit/fields';
import { Remove } from '../kit/Remove';
import { useConsoleText } from '../text';
import { type Connection, nameOf } from './queries';
import { useConnectionText } from './text';

type Values = Omit<Schemas['NewConnection'], 'timeoutSeconds'> & { timeoutSeconds?: number | null };

/** Their connections are made by an upload, and by the web search switch. */
const builtIn = ['knowledge', 'searxng'];
const authTypes = ['none', 'header', 'bearer', 'basic'] as const;
const bare = (address: string) => address.trim().replace(/\/$/, '');

interface Props {
  connection?: Connection;
  adapters: string[];
  onClose: () => void;
}

export function ConnectionEditor({ connection, adapters, onClose }: Props) {
  const t = useConnectionText();
  const shared = useConsoleText();
  const rules = useRules();
  const [form] = Form.useForm<Values>();
  const initial: Values = connection
    ? { ...connection, auth: { perMember: false, ...connection.auth } }
    : { code: '', adapter: 'http', baseUrl: '', auth: { type: 'bearer', perMember: false } };
  const { baseUrl, adapter, auth, credential } = {
    ...initial,
    ...Form.useWatch<Partial<Values>>([], { form, preserve: true }),
  };

  // The form gives only the fields that are on show, so nothing of another auth type is sent.
  const save = useChange(({ code, credential, timeoutSeconds, ...spec }: Values) => {
    const body = {
      ...spec,
      timeoutSeconds: timeoutSeconds ?? undefined,
      credential: credential?.secret ? credential : undefined,
    };
    return connection
      ? api.put('/admin/connections/{code}', { params: { path: { code } }, body })
      : api.post('/admin/connections', { body: { code, ...body } });
  }, onClose);

  const choices = adapters.filter((name) => !builtIn.includes(name));
  const hasAddress = adapter !== 'knowledge';
  const published = connection?.capabilities.published ?? 0;
  const moved = connection && (bare(baseUrl) !== bare(connection.baseUrl) || adapter !== connection.adapter);
  const newHost = connection && !sameOrigin(baseUrl, connection.baseUrl);
  const takesCredential = auth.type !== 'none';
  const perMember = takesCredential && auth.perMember;
  const stored =
    !!connection?.hasCredential && !newHost && (auth.type === 'basic') === (connection.auth.type === 'basic');
  // A user name and its password are replaced together.
  const needsCredential = !stored || !!credential?.username || !!credential?.secret;

  return (
    <FormPanel
      title={connection ? nameOf(connection) : t('add')}
      form={form}
      initial={initial}
      save={save}
      onClose={onClose}
      warning={
        <>
          {moved && published > 0 && <Note tone="warn">{t('moved', { count: published })}</Note>}
          {newHost && takesCredential && <Note tone="warn">{t(perMember ? 'newHostOwn' : 'newHost')}</Note>}
        </>
      }
      otherActions={
        connection && (
          <Remove
            title={t('remove.title', { name: nameOf(connection) })}
            effect={t('remove.effect', { total: Object.values(connection.capabilities).reduce((a, b) => a + b, 0) })}
            remove={() => api.delete('/admin/connections/{code}', { params: { path: { code: connection.code } } })}
            onDone={onClose}
          />
        )
      }
    >
      <div className="pair">
        <Form.Item name="name" label={shared('name')} extra={t('nameHint')} rules={rules.required}>
          <Input autoFocus={!connection} />
        </Form.Item>
        <Form.Item name="code" label={shared('code')} extra={t('codeHint')} rules={rules.code}>
          <Input disabled={!!connection} placeholder="crm" maxLength={40} autoCapitalize="none" />
        </Form.Item>
      </div>
      <Form.Item name="adapter" label={t('adapter')} hidden={choices.length === 1 || builtIn.includes(adapter)}>
        <Select options={choices.map((value) => ({ value }))} />
      </Form.Item>
      <Form.Item
        name="baseUrl"
        label={t('address')}
        extra={t('addressHint')}
        hidden={!hasAddress}
        rules={hasAddress ? rules.address : []}
      >
        <Input inputMode="url" placeholder="https://crm.example/api" />
      </Form.Item>

      <Group title={t('auth.label')}>
        <Form.Item name={['auth', 'type']}>
          <Segmented
            block
            aria-label={t('auth.label')}
            options={authTypes.map((value) => ({ value, label: t(`auth.${value}`) }))}
          />
        </Form.Item>
        {auth.type === 'header' && (
          <div className="pair">
            <Form.Item name={['auth', 'header']} label={t('auth.headerName')} rules={rules.required}>
              <Input placeholder="X-API-Key" />
            </Form.Item>
            <Form.Item name={['auth', 'prefix']} label={t('auth.prefix')} extra={t('auth.prefixHint')}>
              <Input />
            </Form.Item>
          </div>
        )}
        {takesCredential && (
          <Form.Item name={['auth', 'perMember']}>
            <Choices
              label={t('auth.whose')}
              options={[
                { value: false, title: t('auth.shared'), hint: t('auth.sharedHint') },
                { value: true, title: t('auth.own'), hint: t('auth.ownHint') },
              ]}
            />
          </Form.Item>
        )}
        {auth.type === 'basic' && !perMember && (
          <Form.Item
            name={['credential', 'username']}
            label={t('auth.username')}
            rules={[{ required: needsCredential }]}
          >
            <Input placeholder={stored ? shared('secretKept') : undefined} />
          </Form.Item>
        )}
        {takesCredential && !perMember && (
          <Form.Item
            name={['credential', 'secret']}
            label={t(auth.type === 'basic' ? 'auth.password' : 'auth.token')}
            extra={shared('secretHint')}
            rules={[{ required: needsCredential }]}
          >
            <SecretInput stored={stored} />
          </Form.Item>
        )}
        {(!perMember || connection?.auth.identityHeader) && (
          <Form.Item name={['auth', 'identityHeader']} label={t('auth.identityHeader')} extra={t('auth.identityHint')}>
            <Input placeholder="X-User" />
          </Form.Item>
        )}
      </Group>

      <Group title={t('use')}>
        <Form.Item name="roles" label={shared('roles')} extra={t('rolesHint')}>
          <RolesSelect />
        </Form.Item>
        <Form.Item name="external" valuePropName="checked" extra={t('externalHint')}>
          <Checkbox>{t('external')}</Checkbox>
        </Form.Item>
        <Form.Item name="timeoutSeconds" label={t('timeout')}>
          <InputNumber min={0} max={600} placeholder="30" controls={false} />
        </Form.Item>
      </Group>
    </FormPanel>
  );
}
