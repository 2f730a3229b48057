import { useMutation, useQuery } from '@tanstack/react-query';
import { Button, Checkbox, Form, Select } from 'antd';
import { Eye, PenLine, ShieldCheck } from 'lucide-react';
import { useId, useState } from 'react';
import { useLocation } from 'react-router';
import { api, type Schemas } from '../api/client';
import { Note } from '../ui/Note';
import { Page } from '../ui/Page';
import { Problem } from '../ui/Problem';
import { Loaded } from '../ui/states';
import { useOutsideText } from './text';

/** OAuth's authorisation endpoint. */
export default function Consent() {
  const t = useOutsideText();
  const request = useLocation().search.slice(1);
  const asked = useQuery({
    queryKey: ['consent', request],
    queryFn: () => api.get('/consent', { params: { query: { request } } }),
  });
  return (
    <Page title={t('consent.title')}>
      <Loaded query={asked}>{(client) => <Question request={request} asked={client} />}</Loaded>
    </Page>
  );
}

function Question({ request, asked }: { request: string; asked: Schemas['ConsentRequest'] }) {
  const t = useOutsideText();
  const id = useId();
  const [readOnly, setReadOnly] = useState(asked.readOnly);
  const [expiresInDays, setDays] = useState(90);
  const answer = useMutation({
    mutationFn: (allow: boolean) => api.post('/consent', { body: { request, allow, readOnly, expiresInDays } }),
    onSuccess: ({ redirect }) => location.assign(redirect),
  });
  // An app's own scheme leaves this page open.
  if (answer.isSuccess) return <Note tone="good">{t('consent.answered')}</Note>;
  return (
    <section className="section sheet consent">
      <h2>
        <bdi>{asked.client}</bdi>
      </h2>
      <p>{t('consent.wants')}</p>
      <ul>
        <li>
          <Eye />
          {t('consent.reads')}
        </li>
        {!readOnly && (
          <li>
            <PenLine />
            {t('consent.proposes')}
          </li>
        )}
        <li>
          <ShieldCheck />
          {t('consent.never')}
        </li>
      </ul>
      <Note tone="warn">{t(asked.local ? 'consent.local' : 'consent.remote', { host: asked.host })}</Note>
      {!asked.readOnly && (
        <Checkbox checked={readOnly} onChange={({ target }) => setReadOnly(target.checked)}>
          {t('readOnlyChoice')}
        </Checkbox>
      )}
      <Form.Item layout="vertical" label={t('tokens.lifetime')} htmlFor={id}>
        <Select
          id={id}
          options={[1, 30, 90, 365].map((count) => ({ value: count, label: t('tokens.days', { count }) }))}
          value={expiresInDays}
          onChange={setDays}
        />
      </Form.Item>
      <Problem error={answer.error} />
      <div className="dialog-actions">
        <Button disabled={answer.isPending} onClick={() => answer.mutate(false)}>
          {t('consent.deny')}
        </Button>
        <Button type="primary" loading={answer.isPending} onClick={() => answer.mutate(true)}>
          {t('consent.allow')}
        </Button>
      </div>
    </section>
  );
}
