import { useState } from 'react';
import './chart.css';
import { type Amount, type ChartProps, colourOf, scaleOf, written } from './data';
import { Legend, Swatch } from './Legend';

/** The next of 2, 4, 6, 8 or 10 times a power of ten, so that half of it is a round number too. */
function roundUp(extreme: number) {
  const step = 2 * 10 ** Math.floor(Math.log10(extreme || 1));
  return Number((Math.ceil(extreme / step) * step).toPrecision(3));
}

export function LineChart({ title, labels, series }: ChartProps) {
  const [pointed, setPointed] = useState<number>();
  const { low, high, at } = scaleOf(series, roundUp);
  const last = labels.length - 1;
  const x = (index: number) => (last === 0 ? 50 : (100 * index) / last);
  // A point that follows a gap starts anew.
  const path = (values: Amount[]) =>
    values
      .map((value, i) => (value === null ? '' : `${values[i - 1] == null ? 'M' : 'L'}${x(i)},${100 - at(value)}h0`))
      .join('');
  const lone = (values: Amount[]) =>
    values.map((value, i) => ((values[i - 1] ?? values[i + 1] ?? null) === null ? value : null));
  // Only a point that lies in the very middle gets the middle label.
  const marked = new Set([0, last / 2, last]);
  return (
    <div className="chart">
      <div className="chart-lines" aria-hidden>
        <div className="chart-ticks faint">
          {[high, Number(((high + low) / 2).toPrecision(4)), low].map((tick) => (
            <span key={tick}>{written(tick)}</span>
          ))}
        </div>
        <div className="chart-plot" onPointerLeave={() => setPointed(undefined)}>
          <svg viewBox="0 0 100 100" preserveAspectRatio="none">
            <path className="chart-grid" d="M0,0h100M0,50h100M0,100h100" />
            {pointed !== undefined && <path className="chart-pointer" d={`M${x(pointed)},0v100`} />}
            {series.map(({ values, tone }, index) => (
              <g key={index} stroke={colourOf(index, tone)}>
                <path d={path(values)} />
                <path d={path(lone(values))} style={{ strokeWidth: 7 }} />
              </g>
            ))}
          </svg>
          {labels.map((_, index) => (
            <span key={index} onPointerEnter={() => setPointed(index)} />
          ))}
          {pointed !== undefined && (
            <div className="chart-tip sheet" style={x(pointed) > 50 ? { left: 0 } : { right: 0 }}>
              <strong>{labels[pointed]}</strong>
              {series.map(({ name, values, tone }, index) => (
                <p key={index}>
                  <Swatch colour={colourOf(index, tone)} />
                  {name} {written(values[pointed])}
                </p>
              ))}
            </div>
          )}
        </div>
        <div className="chart-labels faint">
          {labels.map((label, index) => marked.has(index) && <span key={index}>{label}</span>)}
        </div>
      </div>
      <Legend series={series} />
      <div className="unseen">
        <table aria-label={title}>
          <tbody>
            {labels.map((label, row) => (
              <tr key={row}>
                <th scope="row">{label}</th>
                {series.map(({ name, values }, index) => (
                  <td key={index}>{`${name} ${written(values[row])}`}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </div>
  );
}
