import { useMutation, useQuery } from '@tanstack/react-query';
import { Button, Form, Input, Switch } from 'antd';
import { Activity } from 'lucide-react';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { useChange } from '../kit/change';
import { useRules } from '../kit/fields';
import { useDocumentText } from './text';

type Values = Schemas['WebSearch'];

export function WebSearch() {
  const query = useQuery({ queryKey: ['admin', 'web-search'], queryFn: () => api.get('/admin/web-search') });
  return <Loaded query={query}>{(saved) => <WebSearchForm saved={saved} />}</Loaded>;
}

function WebSearchForm({ saved }: { saved: Values }) {
  const t = useDocumentText();
  const common = useCommonText();
  const rules = useRules();
  const [form] = Form.useForm<Pick<Values, 'url'>>();
  const edited = (Form.useWatch<string | undefined>('url', form) ?? saved.url) !== saved.url;
  const test = useMutation({
    mutationFn: () => api.post('/admin/connections/{code}/test', { params: { path: { code: 'web' } } }),
  });
  const save = useChange((body: Values) => api.put('/admin/web-search', { body }), test.reset);
  return (
    <Section
      title={t('web.title')}
      description={t('web.description')}
      actions={
        <Switch
          aria-label={t('web.title')}
          checked={saved.enabled}
          onChange={(enabled) => (enabled ? form.submit() : save.mutate({ ...saved, enabled }))}
        />
      }
    >
      <Form
        form={form}
        name="web-search"
        layout="vertical"
        requiredMark={false}
        initialValues={saved}
        validateMessages={{ required: common('required') }}
        onFinish={({ url }) => save.mutate({ enabled: true, url })}
      >
        <Form.Item name="url" label={t('web.address')} extra={t('web.addressHint')} rules={rules.address}>
          <Input inputMode="url" placeholder="https://search.example" />
        </Form.Item>
        <div className="stack">
          <div className="row">
            {edited ? (
              <Button htmlType="submit" loading={save.isPending}>
                {saved.enabled ? common('save') : t('web.switchOn')}
              </Button>
            ) : (
              <Button icon={<Activity />} disabled={!saved.url} loading={test.isPending} onClick={() => test.mutate()}>
                {t('web.test')}
              </Button>
            )}
          </div>
          {test.isSuccess && <Note tone="good">{t('web.answers')}</Note>}
          <Problem error={save.error ?? test.error} />
        </div>
      </Form>
    </Section>
  );
}
