import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Button, Segmented } from 'antd';
import { ChartLine } from 'lucide-react';
import { Link } from 'react-router';
import { api } from '../../api/client';
import { written } from '../../chart/data';
import { Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Empty, Loaded } from '../../ui/states';
import { useFilters } from '../kit/filters';
import { dimensions, refetchInterval, useNames, useRanking } from './names';
import { Ranking } from './Ranking';
import { useOperationsText } from './text';
import { Totals, Trends } from './Trends';
import './operations.css';

const periods = [1, 7, 30, 90, 365];

export function Operations() {
  const t = useOperationsText();
  const names = useNames();
  const { filters, setFilters } = useFilters(['days', 'by', 'only']);
  const days = periods.find((period) => String(period) === filters.days) ?? 1;
  const by = dimensions.find((dimension) => dimension === filters.by) ?? 'agent';
  // A name can be empty, so the address has it after a colon.
  const name = filters.only?.slice(1);
  const query = name === undefined ? { days } : { days, by, name };
  const report = useQuery({
    queryKey: ['admin', 'usage', query],
    queryFn: () => api.get('/admin/usage', { params: { query } }),
    placeholderData: keepPreviousData,
    refetchInterval,
  });
  const ranking = useRanking(by, days);
  const traces = new URLSearchParams({
    troubled: 'true',
    ...(name && (by === 'agent' || by === 'member') && { [by]: name }),
  });
  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        <Segmented
          className="five-ways"
          aria-label={t('period')}
          value={days}
          options={periods.map((count) => ({ value: count, label: count === 1 ? t('today') : t('days', { count }) }))}
          onChange={(period) => setFilters({ days: String(period) })}
        />
      }
    >
      {name !== undefined && (
        <Note
          tone="info"
          action={
            <Button size="small" onClick={() => setFilters({ only: undefined })}>
              {t('everything')}
            </Button>
          }
        >
          {t('only', { name: names(by, ranking.data?.find((row) => row.name === name) ?? { name }) })}
        </Note>
      )}
      <Loaded query={report}>
        {({ total, series, zone, behind }) => (
          <div className="stack" aria-busy={report.isPlaceholderData}>
            {behind > 0 && <Note tone="warn">{t('behind', { entries: written(behind) })}</Note>}
            <Totals total={total} />
            <p className="row faint">
              {t('zone', { zone })}
              <Link className="pushed" to={`/console/traces?${traces}`}>
                {t('seeTraces')}
              </Link>
            </p>
            {ranking.data?.length === 0 && by === 'agent' ? (
              <Empty icon={ChartLine} title={t('none')} />
            ) : (
              <>
                <Trends total={total} series={series} />
                <Ranking
                  by={by}
                  query={ranking}
                  onDimension={(dimension) => setFilters({ by: dimension, only: undefined })}
                  onPick={(picked) => setFilters({ only: `:${picked}` })}
                />
              </>
            )}
          </div>
        )}
      </Loaded>
    </Page>
  );
}
