import { useQuery } from '@tanstack/react-query';
import { Button, Form, Input } from 'antd';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { Badge, Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useChange } from '../kit/change';
import { Group, sameOrigin, SecretInput, useRules } from '../kit/fields';
import { FormPanel } from '../kit/Panel';
import { Remove } from '../kit/Remove';
import { useConsoleText } from '../text';
import { useEmbeddingsText } from './embeddingsText';
import { useModelText } from './text';

type Values = Schemas['EmbedderInput'];

const progressInterval = 1000;

export function Embeddings() {
  const t = useEmbeddingsText();
  const [editing, setEditing] = useState(false);
  const query = useQuery({
    queryKey: ['admin', 'embeddings'],
    queryFn: () => api.get('/admin/embeddings'),
    refetchInterval: ({ state: { data } }) => !!data?.endpoint && data.embedded < data.total && progressInterval,
  });
  const endpoint = query.data?.endpoint;
  return (
    <Section
      title={t('title')}
      description={t('description')}
      actions={query.data && <Button onClick={() => setEditing(true)}>{t(endpoint ? 'change' : 'add')}</Button>}
    >
      <Loaded query={query}>
        {({ embedded, total, problem, said = '' }) =>
          endpoint && (
            <div className="stack" role="status">
              <div className="row">
                <strong>{endpoint.model}</strong>
                <code className="operation">{endpoint.baseUrl}</code>
                <Badge tone={embedded < total ? 'info' : 'good'}>{t('progress', { embedded, total })}</Badge>
              </div>
              <Problem error={problem} tone="warn" after={`${t('byWords')} ${said}`} />
            </div>
          )
        }
      </Loaded>
      {editing && <Editor endpoint={endpoint} onClose={() => setEditing(false)} />}
    </Section>
  );
}

function Editor({ endpoint, onClose }: { endpoint?: Schemas['Embedder']; onClose: () => void }) {
  const t = useEmbeddingsText();
  const modelText = useModelText();
  const shared = useConsoleText();
  const rules = useRules();
  const [form] = Form.useForm<Values>();
  const typed = Form.useWatch<string | undefined>('baseUrl', form);
  const stored = !!endpoint?.hasKey && sameOrigin(typed ?? endpoint.baseUrl, endpoint.baseUrl);
  const save = useChange(
    ({ apiKey, ...spec }: Values) =>
      api.put('/admin/embeddings', { body: { ...spec, apiKey: apiKey || (stored ? undefined : '') } }),
    onClose,
  );
  const remove = (
    <Remove
      title={t('remove')}
      effect={t('removeEffect')}
      remove={() => api.delete('/admin/embeddings')}
      onDone={onClose}
    />
  );
  return (
    <FormPanel
      title={t('title')}
      form={form}
      initial={endpoint ?? {}}
      save={save}
      onClose={onClose}
      warning={<Note tone="info">{t('sent')}</Note>}
      otherActions={endpoint && remove}
    >
      <Form.Item name="baseUrl" label={modelText('address')} rules={rules.address}>
        <Input inputMode="url" placeholder="https://api.openai.com/v1" />
      </Form.Item>
      <Form.Item name="model" label={modelText('model')} extra={t('modelHint')} rules={rules.required}>
        <Input autoCapitalize="none" />
      </Form.Item>
      <Form.Item name="apiKey" label={modelText('key')} extra={shared('secretHint')}>
        <SecretInput stored={stored} />
      </Form.Item>
      <Group title={t('prefixes')} hint={t('prefixesHint')}>
        <div className="pair">
          {(['queryPrefix', 'documentPrefix'] as const).map((name) => (
            <Form.Item key={name} name={name} label={t(name)}>
              <Input autoCapitalize="none" />
            </Form.Item>
          ))}
        </div>
      </Group>
    </FormPanel>
  );
}
