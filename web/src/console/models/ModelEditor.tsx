import { Button, Checkbox, Form, Input, InputNumber, Select } from 'antd';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { useChange } from '../kit/change';
import { Group, sameOrigin, SecretInput, useRules } from '../kit/fields';
import { FormPanel } from '../kit/Panel';
import { Remove } from '../kit/Remove';
import { useConsoleText } from '../text';
import { presets } from './presets';
import { PriceFields, priceOf } from './PriceFields';
import { useModelText } from './text';

type Model = Schemas['Model'];
type Values = Schemas['NewModel'] & { removeKey?: boolean };

const limitDefaults = { contextWindow: '32768', maxOutputTokens: undefined, timeoutSeconds: '120' };

export function ModelEditor({ model, all, onClose }: { model?: Model; all: Model[]; onClose: () => void }) {
  const t = useModelText();
  const shared = useConsoleText();
  const rules = useRules();
  const [form] = Form.useForm<Values>();
  const baseUrl = Form.useWatch<string | undefined>('baseUrl', form) ?? model?.baseUrl ?? '';
  const losesKey = !!model?.hasKey && !sameOrigin(baseUrl, model.baseUrl);
  const stored = !!model?.hasKey && !losesKey;

  const save = useChange(({ code, apiKey, removeKey, ...spec }: Values) => {
    const body = { ...spec, price: priceOf(spec.price), apiKey: apiKey || (stored && !removeKey ? undefined : '') };
    return model
      ? api.put('/admin/models/{code}', { params: { path: { code } }, body })
      : api.post('/admin/models', { body: { code, ...body } });
  }, onClose);

  function choose({ name, ...address }: (typeof presets)[number]) {
    form.setFieldsValue(address);
    if (!model && !form.isFieldTouched('code'))
      form.setFields([{ name: 'code', value: name.toLowerCase(), touched: false, errors: [] }]);
  }

  return (
    <FormPanel
      title={model?.code ?? t('add')}
      form={form}
      initial={model ?? { protocol: 'openai', default: all.length === 0 }}
      save={save}
      onClose={onClose}
      warning={losesKey && <Note tone="warn">{t('newHost')}</Note>}
      otherActions={
        model && (
          <Remove
            title={t('remove.title', { code: model.code })}
            effect={t('remove.effect')}
            remove={() => api.delete('/admin/models/{code}', { params: { path: { code: model.code } } })}
            onDone={onClose}
          />
        )
      }
    >
      <Form.Item label={t('provider')}>
        <div className="presets" role="group" aria-label={t('provider')}>
          {presets.map((preset) => (
            <Button
              key={preset.name}
              type={preset.baseUrl === baseUrl ? 'primary' : 'default'}
              aria-pressed={preset.baseUrl === baseUrl}
              onClick={() => choose(preset)}
            >
              {preset.name}
            </Button>
          ))}
        </div>
      </Form.Item>
      <Form.Item name="baseUrl" label={t('address')} rules={rules.address}>
        <Input inputMode="url" placeholder="https://" />
      </Form.Item>
      <div className="pair">
        <Form.Item name="model" label={t('model')} extra={t('modelHint')} rules={rules.required}>
          <Input autoCapitalize="none" />
        </Form.Item>
        <Form.Item name="code" label={shared('code')} extra={t('codeHint')} rules={rules.required}>
          <Input disabled={!!model} autoCapitalize="none" />
        </Form.Item>
      </div>
      <Form.Item name="apiKey" label={t('key')} extra={shared('secretHint')}>
        <SecretInput stored={stored} />
      </Form.Item>
      {stored && (
        <Form.Item name="removeKey" valuePropName="checked">
          <Checkbox>{t('removeKey')}</Checkbox>
        </Form.Item>
      )}
      <Group title={t('use')}>
        <Form.Item name="default" valuePropName="checked" extra={t('defaultHint')}>
          <Checkbox>{t('makeDefault')}</Checkbox>
        </Form.Item>
        <Form.Item name="fallback" label={t('fallback')} extra={t('fallbackHint')}>
          <Select
            allowClear
            placeholder={t('noFallback')}
            options={all.filter(({ code }) => code !== model?.code).map(({ code }) => ({ value: code }))}
          />
        </Form.Item>
      </Group>
      <PriceFields />
      <Group title={t('limits')}>
        <div className="pair">
          <Form.Item name="protocol" label={t('protocol')}>
            <Select options={(['openai', 'anthropic'] as const).map((value) => ({ value, label: t(value) }))} />
          </Form.Item>
          <Form.Item name="profile" label={t('profile')}>
            <Select
              allowClear
              placeholder={t('automatic')}
              options={['generic', 'openai', 'gemini'].map((value) => ({ value }))}
            />
          </Form.Item>
          {(Object.keys(limitDefaults) as (keyof typeof limitDefaults)[]).map((name) => (
            <Form.Item key={name} name={name} label={t(name)} normalize={(value: number | null) => value ?? undefined}>
              <InputNumber min={0} controls={false} placeholder={limitDefaults[name] ?? t('automatic')} />
            </Form.Item>
          ))}
        </div>
      </Group>
    </FormPanel>
  );
}
