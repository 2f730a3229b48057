import { Button, Checkbox, Form, Input, InputNumber, Segmented, Select } from 'antd';
import { Plus, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { api, apiUrl, type Schemas } from '../../api/client';
import { Copyable } from '../../ui/Copyable';
import { Note } from '../../ui/Note';
import { useCommonText } from '../../ui/text';
import { useChange } from '../kit/change';
import { Group, RolesSelect, SecretInput, useRules, Words } from '../kit/fields';
import { FormPanel } from '../kit/Panel';
import { Remove } from '../kit/Remove';
import { useConsoleText } from '../text';
import { usePeopleText } from './text';
import './people.css';

export type Provider = Schemas['SsoProvider'];

type Rows<Value> = { name: string; value: Value }[];
type Values = Omit<Schemas['ProviderInput'], 'roles' | 'identities'> & {
  code: string;
  roles: Rows<string[]>;
  identities: Rows<string>;
};

const toRows = <Value,>(map: Record<string, Value> = {}) =>
  Object.entries(map).map(([name, value]) => ({ name, value }));
const toMap = <Value,>(rows: Rows<Value>) => Object.fromEntries(rows.map(({ name, value }) => [name.trim(), value]));

const kinds = ['oidc', 'ldap', 'activeDirectory'] as const;
const attributes = ['subject', 'login', 'name', 'email', 'groups', 'manager'] as const;
/** The server's defaults, in the order of `attributes`. */
const usual = {
  oidc: ['sub', 'preferred_username', 'name', 'email', 'groups'],
  ldap: ['entryUUID', 'uid', 'cn', 'mail', 'memberOf'],
  activeDirectory: ['objectGUID', 'sAMAccountName', 'displayName', 'mail', 'memberOf'],
};

export function ProviderEditor(props: { provider?: Provider; taken: string[]; onClose: () => void }) {
  const { provider, taken, onClose } = props;
  const t = usePeopleText();
  const shared = useConsoleText();
  const rules = useRules();
  const [form] = Form.useForm<Values>();
  const kind = Form.useWatch<Provider['kind'] | undefined>('kind', form) ?? provider?.kind ?? 'oidc';
  const code = Form.useWatch<string | undefined>('code', form);
  const url = Form.useWatch<string | undefined>('url', form);
  const moved = !!provider && url !== undefined && url !== provider.url;
  const stored = !moved && !!provider?.hasSecret;
  const family = kind === 'oidc' ? 'oidc' : 'ldap';
  const save = useChange(
    ({ code, roles, identities, secret, lapseDays, ...spec }: Values) =>
      api.put('/admin/sign-in/providers/{code}', {
        params: { path: { code } },
        body: {
          ...spec,
          roles: toMap(roles),
          identities: toMap(identities),
          secret: secret || undefined,
          lapseDays: lapseDays || undefined,
        },
      }),
    onClose,
  );
  const unused = {
    validator: (_: unknown, value: string) =>
      !provider && taken.includes(value) ? Promise.reject(new Error(t('provider.taken'))) : Promise.resolve(),
  };
  return (
    <FormPanel
      title={provider?.name ?? t('signIn.add')}
      form={form}
      initial={{ kind, ...provider, roles: toRows(provider?.roles), identities: toRows(provider?.identities) }}
      save={save}
      onClose={onClose}
      warning={moved && <Note tone="warn">{t('provider.moved')}</Note>}
      otherActions={
        provider && (
          <Remove
            title={t('provider.remove')}
            effect={t('provider.removeEffect')}
            remove={() => api.delete('/admin/sign-in/providers/{code}', { params: { path: { code: provider.code } } })}
            onDone={onClose}
          />
        )
      }
    >
      <Form.Item name="kind">
        <Segmented block disabled={!!provider} options={kinds.map((value) => ({ value, label: t(`kind.${value}`) }))} />
      </Form.Item>
      <div className="pair">
        <Form.Item name="name" label={shared('name')} rules={rules.required}>
          <Input />
        </Form.Item>
        <Form.Item name="code" label={shared('code')} rules={[...rules.code, unused]}>
          <Input disabled={!!provider} autoCapitalize="none" />
        </Form.Item>
      </div>
      <Form.Item name="url" label={t(`${family}.url`)} rules={rules.required}>
        <Input inputMode="url" placeholder={kind === 'oidc' ? 'https://id.example.com' : 'ldaps://ldap.example.com'} />
      </Form.Item>
      <div className="pair">
        <Form.Item name="client" label={t(`${family}.client`)}>
          <Input autoCapitalize="none" />
        </Form.Item>
        <Form.Item name="secret" label={t(`${family}.secret`)}>
          <SecretInput stored={stored} />
        </Form.Item>
      </div>
      {kind === 'oidc' ? (
        <>
          {code && (
            <Form.Item label={t('oidc.redirect')}>
              <Copyable text={`${apiUrl}/sessions/providers/${code}/return`} />
            </Form.Item>
          )}
          <Form.Item name="scopes" label={t('oidc.scopes')}>
            <Words />
          </Form.Item>
          <Form.Item name="lapseDays" label={t('oidc.lapse')} extra={t('oidc.lapseHint')}>
            <InputNumber min={1} precision={0} controls={false} placeholder="30" />
          </Form.Item>
        </>
      ) : (
        <>
          <Form.Item name="base" label={t('ldap.base')} rules={rules.required}>
            <Input autoCapitalize="none" placeholder="dc=example,dc=com" />
          </Form.Item>
          <Form.Item name="filter" label={t('ldap.filter')} extra={t('ldap.filterHint')}>
            <Input autoCapitalize="none" />
          </Form.Item>
        </>
      )}
      <Group title={t('provider.who')}>
        <Form.Item name="open" valuePropName="checked" extra={t('provider.openHint')}>
          <Checkbox>{t('provider.open')}</Checkbox>
        </Form.Item>
        <Form.Item name="groups" label={t('provider.groups')} extra={t(`${family}.groupsHint`)}>
          <Select mode="tags" notFoundContent={null} placeholder={shared('everyone')} />
        </Form.Item>
      </Group>
      <Group title={shared('roles')} hint={t('provider.rolesHint')}>
        <Pairs list="roles" label={t('provider.group')} add={t('provider.addGroup')}>
          <RolesSelect aria-label={shared('roles')} placeholder={shared('roles')} />
        </Pairs>
      </Group>
      <Group title={t('provider.identities')} hint={t('provider.identitiesHint')}>
        <Pairs list="identities" label={t('provider.connection')} add={t('provider.addIdentity')}>
          <Input aria-label={t('provider.attribute')} placeholder={t('provider.attribute')} autoCapitalize="none" />
        </Pairs>
      </Group>
      <Group title={t('provider.attributes')} hint={t('provider.attributesHint')}>
        <div className="pair">
          {attributes.map((name, index) => (
            <Form.Item key={name} name={['attributes', name]} label={t(`attribute.${name}`)}>
              <Input autoCapitalize="none" placeholder={usual[kind][index]} />
            </Form.Item>
          ))}
        </div>
      </Group>
      <Group title={t('network')}>
        <CertificateField name={['ca']} />
        <Form.Item name="unencrypted" valuePropName="checked">
          <Checkbox>{t('provider.unencrypted')}</Checkbox>
        </Form.Item>
      </Group>
    </FormPanel>
  );
}

export function CertificateField({ name }: { name: string[] }) {
  const t = usePeopleText();
  return (
    <Form.Item name={name} label={t('ca')}>
      <Input.TextArea rows={2} placeholder="-----BEGIN CERTIFICATE-----" />
    </Form.Item>
  );
}

/** The rows of a map. The child is the control of each row's value. */
function Pairs({ list, label, add, children }: { list: string; label: string; add: string; children: ReactNode }) {
  const t = useCommonText();
  const rules = useRules();
  return (
    <Form.List name={list}>
      {(rows, change) => (
        <>
          {rows.map(({ key, name }) => (
            <div key={key} className="mapping">
              <Form.Item name={[name, 'name']} rules={rules.required}>
                <Input aria-label={label} placeholder={label} autoCapitalize="none" />
              </Form.Item>
              <Form.Item name={[name, 'value']} rules={[{ required: true }]}>
                {children}
              </Form.Item>
              <Button type="text" icon={<X />} aria-label={t('remove')} onClick={() => change.remove(name)} />
            </div>
          ))}
          <Button type="text" size="small" icon={<Plus />} onClick={() => change.add()}>
            {add}
          </Button>
        </>
      )}
    </Form.List>
  );
}
