import { Button } from 'antd';
import { Download, FlaskConical, Route, ThumbsUp } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { api, apiUrl, type Schemas } from '../../api/client';
import { usePages } from '../../api/queries';
import { useLanguage } from '../../i18n';
import { Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Empty, Loaded, More } from '../../ui/states';
import { Time } from '../../ui/time';
import { Quoted } from '../evals/Quoted';
import { useAgentOptions } from '../evals/queries';
import { useChange } from '../kit/change';
import { FilterSelect, useFilters } from '../kit/filters';
import { Remove } from '../kit/Remove';
import { useOperationsText } from '../operations/text';
import { TracePanel } from '../operations/TracePanel';
import { useFeedbackText } from './text';

export function Feedback() {
  const t = useFeedbackText();
  const operations = useOperationsText();
  const language = useLanguage();
  const { filters, setFilters } = useFilters(['agent']);
  const agents = useAgentOptions().data ?? [];
  const list = usePages(['admin', 'feedback', filters], (cursor) =>
    api.get('/admin/feedback', { params: { query: { ...filters, cursor } } }),
  );
  return (
    <Page
      title={t('title')}
      description={t('description')}
      actions={['xlsx', 'CSV'].map((format) => (
        <Button
          key={format}
          icon={<Download />}
          disabled={!list.data?.length}
          href={`${apiUrl}/admin/feedback/export?${new URLSearchParams({ ...filters, format: format.toLowerCase(), language })}`}
        >
          {t('export', { format })}
        </Button>
      ))}
    >
      <div className="filters">
        <FilterSelect
          label={operations('by.agent')}
          options={agents.filter(({ value }) => value)}
          value={filters.agent}
          onChange={(agent?: string) => setFilters({ agent })}
        />
      </div>
      <Loaded query={list}>
        {(marks) =>
          marks.length > 0 ? (
            marks.map((mark) => (
              <Marked key={mark.id} mark={mark} agent={agents.find(({ value }) => value === mark.agent)?.label} />
            ))
          ) : (
            <Empty icon={ThumbsUp} title={t('none')}>
              {t('noneHint')}
            </Empty>
          )
        }
      </Loaded>
      <More query={list} />
    </Page>
  );
}

function Marked({ mark, agent = mark.agent }: { mark: Schemas['Mark']; agent?: string }) {
  const t = useFeedbackText();
  const [tracing, setTracing] = useState(false);
  const params = { path: { id: mark.id } };
  const made = useChange(() => api.post('/admin/feedback/{id}/case', { params }));
  return (
    <article className="tile sheet">
      <div>
        <h2>{mark.question}</h2>
        <p className="faint">
          {mark.memberName} · {agent} · <Time at={mark.at} />
        </p>
      </div>
      <Quoted label={t('answer')} text={mark.answer} />
      {mark.note && <Quoted label={t('note')} text={mark.note} />}
      <Problem error={made.error} />
      <div role="status" className="stack">
        {made.data && (
          <Note
            tone="good"
            action={
              <Link to={`/console/evals?${new URLSearchParams({ agent: mark.agent || '*', case: made.data.id })}`}>
                {t('openCase')}
              </Link>
            }
          >
            {t('made')}
          </Note>
        )}
      </div>
      <div className="row">
        <Button icon={<FlaskConical />} loading={made.isPending} onClick={() => made.mutate()}>
          {t('makeCase')}
        </Button>
        <Button type="text" icon={<Route />} onClick={() => setTracing(true)}>
          {t('trace')}
        </Button>
        <span className="pushed">
          <Remove
            title={t('remove.title')}
            effect={t('remove.effect')}
            remove={() => api.delete('/admin/feedback/{id}', { params })}
            onDone={() => undefined}
          />
        </span>
      </div>
      {tracing && <TracePanel id={mark.turn} onClose={() => setTracing(false)} />}
    </article>
  );
}
