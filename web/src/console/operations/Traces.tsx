import { Input, Segmented } from 'antd';
import { Route, Search } from 'lucide-react';
import { useEntryWords } from '../../activity/words';
import { api, type Schemas } from '../../api/client';
import { usePages } from '../../api/queries';
import { Badge } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Empty, Loaded, More } from '../../ui/states';
import { Time } from '../../ui/time';
import { FilterSelect, useFilters } from '../kit/filters';
import { type Column, Listing } from '../kit/Listing';
import { useNames, useRanking } from './names';
import { useOperationsText } from './text';
import { TracePanel } from './TracePanel';

type Span = Schemas['UsageSpan'];

/** The filters offer whoever was active in this many days. */
const recentDays = 30;

export function Traces() {
  const t = useOperationsText();
  const names = useNames();
  const words = useEntryWords();
  const { filters, setFilters } = useFilters(['troubled', 'member', 'agent', 'trace']);
  const query = { troubled: !!filters.troubled, memberId: filters.member, agent: filters.agent };
  const list = usePages(['admin', 'traces', query], (cursor) =>
    api.get('/admin/traces', { params: { query: { ...query, cursor } } }),
  );
  const columns: Column<Span>[] = [
    {
      title: t('traces.what'),
      fit: 'main',
      cell: ({ id, subject, subjectTitle, calls, problem }) => (
        <>
          <button className="bare row-link" onClick={() => setFilters({ trace: id })}>
            {subjectTitle ?? subject ?? t(calls > 0 ? 'noCapability' : 'traces.noCalls')}
          </button>{' '}
          {calls > 1 && <span className="faint">{t('traces.calls', { count: calls })}</span>}
          {problem && <p className="faint">{words.outcome(problem).reason}</p>}
        </>
      ),
    },
    { title: t('by.member'), cell: ({ memberName }) => memberName },
    {
      title: t('by.agent'),
      fit: 'minor',
      cell: ({ agent, agentName, door }) =>
        agent ? names('agent', { name: agent, title: agentName }) : words.door(door),
    },
    { title: t('traces.time'), fit: 'tight', cell: ({ at }) => <Time at={at} /> },
    {
      title: t('traces.outcome'),
      fit: 'tight',
      cell: ({ problem = 'ok' }) => <Badge tone={words.outcome(problem).tone}>{words.outcome(problem).label}</Badge>,
    },
  ];
  return (
    <Page
      wide
      title={t('traces.title')}
      description={t('traces.description')}
      actions={
        <Segmented
          aria-label={t('traces.which')}
          value={filters.troubled ? 'true' : ''}
          options={[
            { value: '', label: t('traces.all') },
            { value: 'true', label: t('traces.troubled') },
          ]}
          onChange={(troubled) => setFilters({ troubled })}
        />
      }
    >
      <div className="filters">
        <Input
          className="search"
          prefix={<Search />}
          placeholder={t('traces.find')}
          aria-label={t('traces.find')}
          onPressEnter={({ currentTarget }) => setFilters({ trace: currentTarget.value.trim() })}
        />
        <NameFilter by="member" value={filters.member} onChange={(member) => setFilters({ member })} />
        <NameFilter by="agent" value={filters.agent} onChange={(agent) => setFilters({ agent })} />
      </div>
      <Loaded query={list}>
        {(rows) =>
          rows.length > 0 ? (
            <Listing label={t('traces.title')} rows={rows} keyOf={({ id }) => id} columns={columns} />
          ) : (
            <Empty icon={Route} title={t('traces.none')} />
          )
        }
      </Loaded>
      <More query={list} />
      {filters.trace && <TracePanel id={filters.trace} onClose={() => setFilters({ trace: undefined })} />}
    </Page>
  );
}

function NameFilter({ by, ...filter }: { by: 'member' | 'agent'; value?: string; onChange: (name?: string) => void }) {
  const t = useOperationsText();
  const names = useNames();
  const options = useRanking(by, recentDays).data?.flatMap((row) =>
    row.name ? { value: row.name, label: names(by, row) } : [],
  );
  return <FilterSelect label={t(`by.${by}`)} options={options} value={filter.value} onChange={filter.onChange} />;
}
