import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Button, Pagination, Segmented } from 'antd';
import { ListChecks, PencilLine } from 'lucide-react';
import { useState } from 'react';
import { Link, Navigate, Outlet, useNavigate, useOutletContext } from 'react-router';
import type { Schemas } from '../../api/client';
import { Page } from '../../ui/Page';
import { Empty, Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { connectionOptions, useConnections } from '../connections/queries';
import { DefinitionEditor } from '../definition/DefinitionEditor';
import { type Filters, FilterSelect, NoMatch, SearchBox, useFilters } from '../kit/filters';
import { BulkBar, type Selection, useSelection } from './BulkBar';
import { CapabilityTable } from './CapabilityTable';
import { addressOf, listCapabilities, type Query, risks, statuses } from './queries';
import { useCapabilityText } from './text';
import './capabilities.css';

const pageSize = 50;
const filterNames = ['q', 'connection', 'status', 'risk', 'tag'] as const;
type Chosen = Filters<(typeof filterNames)[number]>;

/** Stands above the list and the page of one capability, so that looking at one loses no selection. */
export function KeepSelection() {
  return <Outlet context={useSelection()} />;
}

export function Capabilities() {
  const t = useCapabilityText();
  const navigate = useNavigate();
  const { filters, setFilters, filtered, clear, page } = useFilters(filterNames);
  const query: Query = {
    ...filters,
    status: statuses.find((status) => status === filters.status),
    risk: risks.find((risk) => risk === filters.risk),
  };
  const list = useQuery({
    queryKey: ['admin', 'capabilities', query, page],
    queryFn: () => listCapabilities({ ...query, skip: (page - 1) * pageSize, limit: pageSize }),
    placeholderData: keepPreviousData,
  });
  const selection = useOutletContext<Selection>();
  const hasConnections = !!useConnections().data?.items.length;
  const [writing, setWriting] = useState(false);

  function turnTo(page: number) {
    setFilters({ page: String(page) });
    document.querySelector('main')?.scrollTo(0, 0);
  }

  function results({ items, total }: Schemas['CapabilityList']) {
    if (total === 0 && filtered) return <NoMatch onClear={clear} />;
    if (total === 0) {
      return (
        <Empty icon={ListChecks} title={t('none')}>
          <p>{t('noneHint')}</p>
          <Link to="/console/connections">{t('toConnections')}</Link>
        </Empty>
      );
    }
    // Reviewing takes rows out of a filtered list, and may take the last page with them.
    if (items.length === 0 && !list.isPlaceholderData) {
      const last = new URLSearchParams({ ...filters, page: String(Math.ceil(total / pageSize)) });
      return <Navigate to={{ search: last.toString() }} replace />;
    }
    return (
      <>
        <CapabilityTable rows={items} selection={selection} busy={list.isPlaceholderData} />
        <Pagination
          size="small"
          align="end"
          showLessItems
          showSizeChanger={false}
          showTotal={(total, [from, to]) => t('range', { from, to, total })}
          current={page}
          pageSize={pageSize}
          total={total}
          onChange={turnTo}
        />
      </>
    );
  }

  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        hasConnections && (
          <Button icon={<PencilLine />} onClick={() => setWriting(true)}>
            {t('write')}
          </Button>
        )
      }
    >
      {(filtered || list.data?.total !== 0) && <FilterBar filters={filters} onChange={setFilters} list={list.data} />}
      <Loaded query={list}>{results}</Loaded>
      <BulkBar selection={selection} query={query} total={list.isPlaceholderData ? 0 : (list.data?.total ?? 0)} />
      {writing && (
        <DefinitionEditor
          connection={filters.connection}
          onSaved={({ code }) => navigate(addressOf(code))}
          onClose={() => setWriting(false)}
        />
      )}
    </Page>
  );
}

interface FilterBarProps {
  filters: Chosen;
  onChange: (changes: Chosen) => void;
  list?: Schemas['CapabilityList'];
}

function FilterBar({ filters, onChange, list }: FilterBarProps) {
  const t = useCapabilityText();
  const common = useCommonText();
  const connections = useConnections().data?.items;
  const counts = statuses.map((status) => list?.statuses[status] ?? 0);
  const tab = (value: string, name: string, count = 0) => ({
    value,
    label: (
      <>
        {name} <small>{list && count}</small>
      </>
    ),
  });
  return (
    <div className="stack">
      <Segmented
        className="status-tabs"
        aria-label={t('statusColumn')}
        value={filters.status ?? ''}
        onChange={(status) => onChange({ status })}
        options={[
          tab(
            '',
            t('all'),
            counts.reduce((a, b) => a + b),
          ),
          ...statuses.map((status, index) => tab(status, t(`status.${status}`), counts[index])),
        ]}
      />
      <div className="filters">
        <SearchBox label={t('search')} value={filters.q} onChange={(q) => onChange({ q })} />
        <FilterSelect
          label={t('connection')}
          options={connectionOptions(connections)}
          value={filters.connection}
          onChange={(connection) => onChange({ connection, tag: undefined })}
        />
        <FilterSelect
          label={t('risk')}
          options={risks.map((value) => ({ value, label: common(`risk.${value}`) }))}
          value={filters.risk}
          onChange={(risk) => onChange({ risk })}
        />
        <FilterSelect
          label={t('tag')}
          popupMatchSelectWidth={300}
          options={Object.entries(list?.tags ?? {}).map(([value, count]) => ({ value, label: `${value} (${count})` }))}
          value={filters.tag}
          onChange={(tag) => onChange({ tag })}
        />
      </div>
    </div>
  );
}
