import { useMutation } from '@tanstack/react-query';
import { Button, Form, Input, Space } from 'antd';
import { api } from '../../api/client';
import { Reading } from '../../knowledge/Reading';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { useDocumentText } from './text';

const code = 'knowledge_search';

/** An ordinary call through the gate, so it finds only what the administrator's own roles may read. */
export function TrySearch() {
  const t = useDocumentText();
  const search = useMutation({
    mutationFn: (query: string) =>
      api.post('/capabilities/{code}/call', { params: { path: { code } }, body: { arguments: { query } } }),
  });
  return (
    <Section title={t('try.title')} description={t('try.description')}>
      <div className="stack">
        <Form<{ query?: string }> onFinish={({ query }) => query?.trim() && search.mutate(query)}>
          <Space.Compact block>
            <Form.Item name="query" noStyle>
              <Input aria-label={t('try.label')} placeholder={t('try.label')} maxLength={500} />
            </Form.Item>
            <Button htmlType="submit" loading={search.isPending}>
              {t('try.submit')}
            </Button>
          </Space.Compact>
        </Form>
        <Problem error={search.error} />
        {search.data && 'result' in search.data && <Reading capability={code} result={search.data.result} />}
      </div>
    </Section>
  );
}
