import './chart.css';
import { type ChartProps, colourOf, scaleOf, written } from './data';
import { Legend } from './Legend';

/** Bars lie flat, so that long names stay readable on a phone. */
export function BarChart({ title, labels, series }: ChartProps) {
  const { at } = scaleOf(series);
  return (
    <div className="chart" role="group" aria-label={title}>
      <dl className="chart-bars">
        {labels.map((label, row) => (
          <div key={row}>
            <dt className="clipped" title={label}>
              {label}
            </dt>
            {series.map(({ name, values, tone }, index) => (
              <dd key={index}>
                <span className="chart-track">
                  <span
                    style={{
                      marginLeft: `${Math.min(at(0), at(values[row]))}%`,
                      width: `${Math.abs(at(values[row]) - at(0))}%`,
                      background: colourOf(index, tone),
                    }}
                  />
                </span>
                <span className="chart-amount">
                  <span className="unseen">{name} </span>
                  {written(values[row])}
                </span>
              </dd>
            ))}
          </div>
        ))}
      </dl>
      <Legend series={series} />
    </div>
  );
}
