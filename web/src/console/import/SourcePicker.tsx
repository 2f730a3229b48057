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
  request: Pick<Schemas['ImportRequest'], 'document' | 'url' | 'module'>;
}

interface Props {
  onChoose: (source: Source) => void;
  /** For another document than an API's description. */
  about?: Record<'intro' | 'drop' | 'address' | 'addressHint' | 'example' | 'accept', string>;
}

export function SourcePicker({ onChoose, about }: Props) {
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
      <p>{about?.intro ?? t('intro')}</p>
      <label className="drop">
        <FileUp />
        {about?.drop ?? t('drop')}
        <input
          type="file"
          accept={about?.accept ?? '.json,.yaml,.yml'}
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
        <Form.Item label={about?.address ?? t('address')} extra={about?.addressHint ?? t('addressHint')} htmlFor="url">
          <Space.Compact block>
            <Form.Item name="url" noStyle rules={rules.address}>
              <Input inputMode="url" placeholder={about?.example ?? 'https://crm.example/v3/api-docs'} />
            </Form.Item>
            <Button htmlType="submit">{t('check')}</Button>
          </Space.Compact>
        </Form.Item>
      </Form>
    </div>
  );
}
