import { useMutation } from '@tanstack/react-query';
import { Button, Form, Input, Space } from 'antd';
import { FileUp } from 'lucide-react';
import type { Schemas } from '../../api/client';
import { Problem } from '../../ui/Problem';
import { useCommonText } from '../../ui/text';
import { useRules } from '../kit/fields';
import { useImportText } from './text';

export interface Source {
  /** Differs each time that one is chosen, since a file or address may have changed. */
  id: number;
  name: string;
  request: Pick<Schemas['ImportRequest'], 'document' | 'url'>;
}

export function SourcePicker({ onChoose }: { onChoose: (source: Source) => void }) {
  const t = useImportText();
  const common = useCommonText();
  const rules = useRules();
  const read = useMutation({
    mutationFn: async (file: File) => {
      const bytes = await file.arrayBuffer();
      try {
        return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
      } catch {
        throw new Error(t('notUtf8', { name: file.name }));
      }
    },
    onSuccess: (document, { name }) => onChoose({ id: Date.now(), name, request: { document } }),
  });
  return (
    <div className="sections">
      <p>{t('intro')}</p>
      <label className="drop">
        <FileUp />
        {t('drop')}
        <input
          type="file"
          accept=".json,.yaml,.yml"
          onChange={({ target }) => {
            if (target.files?.[0]) read.mutate(target.files[0]);
            target.value = ''; // so that the same file can be chosen again
          }}
        />
      </label>
      <Problem error={read.error} />
      <Form<{ url: string }>
        layout="vertical"
        validateMessages={{ required: common('required') }}
        onFinish={({ url }) => onChoose({ id: Date.now(), name: url, request: { url: url.trim() } })}
      >
        <Form.Item label={t('address')} extra={t('addressHint')} htmlFor="url">
          <Space.Compact block>
            <Form.Item name="url" noStyle rules={rules.address}>
              <Input inputMode="url" placeholder="https://crm.example/v3/api-docs" />
            </Form.Item>
            <Button htmlType="submit">{t('check')}</Button>
          </Space.Compact>
        </Form.Item>
      </Form>
    </div>
  );
}
