import { Checkbox, Form, Input, InputNumber, Select } from 'antd';
import { api, type Schemas } from '../../api/client';
import { parseJson } from '../../api/json';
import { AdapterField, useAdapterWords } from '../../ui/AdapterField';
import { Note } from '../../ui/Note';
import { useChange } from '../kit/change';
import { Group, RolesSelect, useRules } from '../kit/fields';
import { FormPanel } from '../kit/Panel';
import { Remove } from '../kit/Remove';
import { useConsoleText } from '../text';
import { AuthFields, NetworkFields } from './groups';
import { type Connection, nameOf } from './queries';
import { useConnectionText } from './text';
import { type Adapter, bodyOf, defaultAuthType, isPerMember, isRerouted, type Values, valuesOf } from './values';

const bare = (address: string) => address.trim().replace(/\/$/, '');

interface Props {
  connection?: Connection;
  list: Schemas['ConnectionList'];
  onClose: () => void;
}

export function ConnectionEditor({ connection, list: { adapters, redirectUrl }, onClose }: Props) {
  const t = useConnectionText();
  const shared = useConsoleText();
  const words = useAdapterWords();
  const rules = useRules();
  const [form] = Form.useForm<Values>();
  // A connection may name an adapter that this program lacks.
  const adapterOf = (vendor: string): Adapter =>
    adapters.find((one) => one.vendor === vendor) ?? { vendor, name: { en: vendor }, authTypes: [] };
  const initial = valuesOf(connection, adapterOf(connection?.adapter ?? 'http'));
  const values = { ...initial, ...Form.useWatch<Partial<Values>>([], { form, preserve: true }) };
  const adapter = adapterOf(values.adapter);
  const authType = adapter.authTypes.find(({ code }) => code === values.authType) ?? {
    code: values.authType,
    name: {},
  };

  const save = useChange<unknown, Values>(() => {
    const all = form.getFieldsValue(true) as Values; // with those that are folded away
    const body = bodyOf(all, adapter, authType, connection);
    return connection
      ? api.put('/admin/connections/{code}', { params: { path: { code: connection.code } }, body })
      : api.post('/admin/connections', { body: { code: all.code, ...body } });
  }, onClose);

  const hasAddress = connection?.baseUrl !== '';
  const published = connection?.capabilities.published ?? 0;
  const moved =
    connection && (bare(values.baseUrl) !== bare(connection.baseUrl) || adapter.vendor !== connection.adapter);
  const rerouted = !!connection && isRerouted(connection, authType, values);
  const stored = rerouted ? undefined : connection;
  const isJson = {
    validator: (_: unknown, text?: string) => Promise.resolve().then(() => text?.trim() && parseJson(text)),
    message: t('notJson'),
  };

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
          {rerouted && authType.code !== 'none' && (
            <Note tone="warn">{t(isPerMember(authType, values) ? 'newHostOwn' : 'newHost')}</Note>
          )}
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
      <Form.Item name="adapter" label={t('adapter')} hidden={adapter.managed}>
        <Select<string>
          options={adapters.filter((one) => !one.managed).map((one) => ({ value: one.vendor, label: words(one.name) }))}
          onChange={(vendor) => form.setFieldValue('authType', defaultAuthType(adapterOf(vendor)))}
        />
      </Form.Item>
      {hasAddress && (
        <>
          <Form.Item
            name="baseUrl"
            label={t('address')}
            extra={t(adapter.vendor === 'http' ? 'addressHint' : 'hostHint')}
            rules={rules.address}
          >
            <Input inputMode="url" placeholder={`https://crm.example/${adapter.vendor === 'mcp' ? 'mcp' : 'api'}`} />
          </Form.Item>
          <AuthFields {...{ adapter, authType, values, stored, redirectUrl }} />
        </>
      )}

      {adapter.options && (
        <Group title={words(adapter.name)}>
          {adapter.options.map((field) => (
            <AdapterField
              key={field.name}
              field={field}
              under="options"
              rules={field.kind === 'json' ? [isJson] : []}
            />
          ))}
        </Group>
      )}

      <Group title={t('use')}>
        <Form.Item name="roles" label={shared('roles')} extra={t('rolesHint')}>
          <RolesSelect />
        </Form.Item>
        <Form.Item name="external" valuePropName="checked" extra={t('externalHint')}>
          <Checkbox>{t('external')}</Checkbox>
        </Form.Item>
        <div className="pair">
          <Form.Item name="timeoutSeconds" label={t('timeout')}>
            <InputNumber min={0} max={600} placeholder="30" controls={false} />
          </Form.Item>
          <Form.Item name="maxConcurrent" label={t('concurrent')} extra={t('concurrentHint')}>
            <InputNumber min={1} max={1000} precision={0} placeholder="64" controls={false} />
          </Form.Item>
        </div>
      </Group>
      {hasAddress && <NetworkFields values={values} stored={stored} />}
    </FormPanel>
  );
}
