// The parts of the connection form that may hold a secret.
import { Form, Input, Select } from 'antd';
import { AdapterField, useAdapterWords } from '../../ui/AdapterField';
import { Copyable } from '../../ui/Copyable';
import { Choices, Group, SecretInput, useRules } from '../kit/fields';
import { Fold } from '../kit/Fold';
import { useConsoleText } from '../text';
import type { Connection } from './queries';
import { useConnectionText } from './text';
import { type Adapter, areHeaders, type AuthType, isPerMember, type Values } from './values';

interface Props {
  values: Values;
  /** The connection, as long as its secrets can stay. */
  stored?: Connection;
}

export function AuthFields(props: Props & { adapter: Adapter; authType: AuthType; redirectUrl: string }) {
  const { adapter, authType, values, stored, redirectUrl } = props;
  const t = useConnectionText();
  const kept = useConsoleText()('secretKept');
  const words = useAdapterWords();
  const rules = useRules();
  const perMember = isPerMember(authType, values);
  const parts = (code?: string) => adapter.authTypes.find((one) => one.code === code)?.credential?.length;
  // A user name and its password are replaced together.
  const keepsCredential =
    stored?.hasCredential &&
    parts(stored.auth.type) === parts(authType.code) &&
    !values.credential.username &&
    !values.credential.secret;
  const fields = (isIdentity: boolean) =>
    authType.fields
      ?.filter(({ name }) => (name === 'identityHeader') === isIdentity)
      .map((field) => (
        <AdapterField
          key={field.name}
          field={field}
          under="fields"
          kept={stored?.hasSecrets?.includes(field.name) ? kept : undefined}
          rules={field.kind === 'address' ? rules.address.slice(1) : []}
        />
      ));
  return (
    <Group title={t('auth.label')}>
      <Form.Item name="authType" hidden={adapter.authTypes.length < 2}>
        <Select
          aria-label={t('auth.label')}
          options={adapter.authTypes.map(({ code, name }) => ({ value: code, label: words(name) }))}
        />
      </Form.Item>
      {fields(false)}
      {authType.browser && (
        <Form.Item label={t('auth.redirect')} extra={t('auth.redirectHint')}>
          <Copyable text={redirectUrl} />
        </Form.Item>
      )}
      {authType.holder === 'either' && (
        <Form.Item name="perMember">
          <Choices
            label={t('auth.whose')}
            options={[
              { value: false, title: t('auth.shared'), hint: t('auth.sharedHint') },
              { value: true, title: t('auth.own'), hint: t('auth.ownHint') },
            ]}
          />
        </Form.Item>
      )}
      {authType.holder === 'member' && <p className="faint">{t('auth.ownHint')}</p>}
      {!perMember &&
        authType.credential?.map((field) => (
          <AdapterField key={field.name} field={field} under="credential" kept={keepsCredential ? kept : undefined} />
        ))}
      {(!perMember || values.fields.identityHeader) && fields(true)}
    </Group>
  );
}

export function NetworkFields({ values, stored }: Props) {
  const t = useConnectionText();
  const wellFormed = {
    validator: (_: unknown, text: string) => (areHeaders(text) ? Promise.resolve() : Promise.reject(new Error())),
    message: t('network.headersRule'),
  };
  return (
    <Fold summary={t('network.label')} open={[values.headers, values.ca, values.proxy].some(Boolean)}>
      <Form.Item name="headers" label={t('network.headers')} extra={t('network.headersHint')} rules={[wellFormed]}>
        <Input.TextArea className="json-text" autoSize spellCheck={false} placeholder="X-Tenant: 1" />
      </Form.Item>
      <Form.Item name="ca" label={t('network.ca')} extra={t('network.caHint')}>
        <Input.TextArea
          className="json-text"
          autoSize={{ maxRows: 5 }}
          spellCheck={false}
          placeholder="-----BEGIN CERTIFICATE-----"
        />
      </Form.Item>
      <Form.Item name="proxy" label={t('network.proxy')} extra={t('network.proxyHint')}>
        <Input inputMode="url" autoCapitalize="none" placeholder="http://proxy.example:3128" />
      </Form.Item>
      {values.proxy && (
        <div className="pair">
          <Form.Item name="proxyUsername" label={t('network.username')}>
            <Input autoCapitalize="none" />
          </Form.Item>
          <Form.Item name={['fields', 'proxyPassword']} label={t('network.password')}>
            <SecretInput stored={!!stored?.hasSecrets?.includes('proxyPassword')} />
          </Form.Item>
        </div>
      )}
    </Fold>
  );
}
