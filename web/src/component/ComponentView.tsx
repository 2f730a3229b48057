import type { Schemas } from '../api/client';
import { BarChart } from '../chart/BarChart';
import { Figures } from '../chart/Figures';
import { LineChart } from '../chart/LineChart';
import { PieChart } from '../chart/PieChart';
import { Citation } from '../chat/Sources';
import { Scroller } from '../ui/Value';
import './component.css';
import { useComponentText } from './text';

type Component = Schemas['Component'];

const charts = { bar: BarChart, line: LineChart, pie: PieChart };

/** The model chose the title and the labels, so the foot says what the values really are. */
export default function ComponentView({ component }: { component: Component }) {
  const t = useComponentText();
  const { title, columns, records, omitted, source } = component;
  const meanings = columns.map(({ field = '', aggregate }) =>
    aggregate ? t(field ? aggregate : 'countAll', { field }) : field,
  );
  return (
    <figure className="component sheet stack" aria-label={title}>
      <h3>{title}</h3>
      <Drawing component={component} names={columns.map(({ label }, index) => label ?? meanings[index] ?? '')} />
      <figcaption className="faint">
        {[meanings.join(', '), t('from', { count: records }), omitted && t('omitted', { count: omitted })]
          .filter(Boolean)
          .join(' · ')}{' '}
        <Citation number={source} />
      </figcaption>
    </figure>
  );
}

function Drawing({ component: { kind, title, rows }, names }: { component: Component; names: string[] }) {
  const column = (index: number) => rows.map((row) => (row[index] === '' ? null : (row[index] ?? null)));
  if (kind === 'figures')
    return <Figures figures={names.map((label, index) => ({ label, value: column(index)[0] ?? null }))} />;
  if (kind === 'table') {
    const classes = names.map((_, index) =>
      column(index).every((cell) => cell === null || /^-?\d+(\.\d+)?$/.test(cell)) ? 'figure' : undefined,
    );
    return (
      <Scroller>
        <thead>
          <tr>
            {names.map((name, index) => (
              <th key={index} className={classes[index]}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, at) => (
            <tr key={at}>
              {row.map((cell, index) => (
                <td key={index} className={classes[index]}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </Scroller>
    );
  }
  const Chart = charts[kind];
  return (
    <Chart
      title={title}
      labels={column(0).map((label) => label ?? '–')}
      series={names.slice(1).map((name, index) => ({ name, values: column(index + 1) }))}
    />
  );
}
