import './chart.css';
import { type Amount, type Series, written } from './data';

export interface Figure {
  label: string;
  value: Amount;
  /** A unit, or how the figure was reached. */
  note?: string;
  tone?: Series['tone'];
}

/** Key figures, side by side. */
export function Figures({ figures }: { figures: Figure[] }) {
  return (
    <dl className="chart-figures">
      {figures.map(({ label, value, note, tone }, index) => (
        <div key={index}>
          <dt className="faint">{label}</dt>
          <dd className="chart-figure" style={tone && { color: `var(--${tone})` }}>
            {written(value)}
          </dd>
          {note && <dd className="faint">{note}</dd>}
        </div>
      ))}
    </dl>
  );
}
