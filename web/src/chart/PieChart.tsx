import './chart.css';
import { type ChartProps, colourOf, written } from './data';
import { Swatch } from './Legend';

/** The shares of the first series, whose values must not be negative. */
export function PieChart({ title, labels, series }: ChartProps) {
  const values = series[0]?.values ?? [];
  const sum = (amounts: typeof values) => amounts.reduce<number>((total, amount) => total + Number(amount), 0);
  const share = (amounts: typeof values) => (100 * sum(amounts)) / (sum(values) || 1);
  return (
    <div className="chart chart-pie" role="group" aria-label={title}>
      <svg viewBox="0 0 100 100" aria-hidden>
        {values.map((value, index) => (
          <circle
            key={index}
            cx={50}
            cy={50}
            r={38}
            pathLength={100}
            stroke={colourOf(index)}
            strokeDasharray={`${share([value])} 100`}
            strokeDashoffset={-share(values.slice(0, index))}
          />
        ))}
      </svg>
      <dl>
        {values.map((value, index) => (
          <div key={index}>
            <dt className="clipped" title={labels[index]}>
              <Swatch colour={colourOf(index)} />
              {labels[index]}
            </dt>
            <dd className="chart-amount">{written(value)}</dd>
            <dd className="chart-amount faint">{share([value]).toFixed(1)}%</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
