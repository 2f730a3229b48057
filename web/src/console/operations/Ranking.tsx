import { Button, Segmented } from 'antd';
import { useState } from 'react';
import type { Schemas } from '../../api/client';
import { BarChart } from '../../chart/BarChart';
import { written } from '../../chart/data';
import { duration } from '../../trace/duration';
import { Section } from '../../ui/Page';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { type Column, Listing } from '../kit/Listing';
import { type Dimension, dimensions, useNames, type useRanking } from './names';
import { useOperationsText } from './text';
import { tokensOf } from './Trends';

type Row = Schemas['UsageRow'];

const charted = 6;
const rowsPerPage = 20;

interface Props {
  by: Dimension;
  query: ReturnType<typeof useRanking>;
  onDimension: (by: Dimension) => void;
  onPick: (name: string) => void;
}

export function Ranking({ by, query, onDimension, onPick }: Props) {
  const t = useOperationsText();
  return (
    <Section
      title={t('ranking')}
      actions={
        <Segmented
          className="five-ways"
          aria-label={t('rankingBy')}
          value={by}
          options={dimensions.map((value) => ({ value, label: t(`by.${value}`) }))}
          onChange={onDimension}
        />
      }
    >
      <Loaded query={query}>
        {(rows) =>
          rows.length > 0 ? <Rows key={by} by={by} rows={rows} onPick={onPick} /> : <p className="faint">{t('none')}</p>
        }
      </Loaded>
    </Section>
  );
}

function Rows({ by, rows, onPick }: Pick<Props, 'by' | 'onPick'> & { rows: Row[] }) {
  const t = useOperationsText();
  const common = useCommonText();
  const names = useNames();
  const [shown, setShown] = useState(rowsPerPage);
  const top = rows.slice(0, charted);
  const counted =
    by === 'model' ? (['inputTokens', 'outputTokens'] as const) : (['calls', 'refusals', 'failures'] as const);
  const figure = (title: string, value: (row: Row) => string, fit?: 'minor'): Column<Row> => ({
    title,
    fit,
    cell: (row) => <span data-label={title}>{value(row) || '–'}</span>,
  });
  const columns: Column<Row>[] = [
    {
      title: t(`by.${by}`),
      fit: 'main',
      cell: (row) => (
        <button className="bare row-link" onClick={() => onPick(row.name)}>
          {names(by, row)}
        </button>
      ),
    },
    ...counted.map((kind) => figure(t(kind), (row) => written(row[kind]))),
  ];
  if (by !== 'model')
    columns.push(figure(t('meanRead'), ({ reads }) => (reads.count ? duration(reads.mean) : ''), 'minor'));
  if (by !== 'capability') {
    columns.push(
      figure(t('tokens'), (row) => written(tokensOf(row)), 'minor'),
      figure(t('spend'), ({ spend }) =>
        spend.map(({ amount, currency }) => `${written(amount)} ${currency}`).join(' + '),
      ),
    );
  }
  return (
    <div className="ranking stack">
      <BarChart
        title={t('top')}
        labels={top.map((row) => names(by, row))}
        series={counted.map((kind) => ({
          name: t(kind),
          tone: kind === 'failures' ? 'bad' : undefined,
          values: top.map((row) => row[kind]),
        }))}
      />
      <Listing label={t('ranking')} rows={rows.slice(0, shown)} keyOf={({ name }) => name} columns={columns} />
      {rows.length > shown && (
        <Button type="text" block onClick={() => setShown(shown * 3)}>
          {common('more')}
        </Button>
      )}
    </div>
  );
}
