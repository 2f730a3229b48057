/** A number to draw. A text keeps its digits when it is written out; null leaves a gap. */
export type Amount = number | string | null;

export interface Series {
  name: string;
  /** One for each label. */
  values: Amount[];
  /** A colour that means something. Without it, series take colours in turn. */
  tone?: 'good' | 'warn' | 'bad';
}

export interface ChartProps {
  /** Names the chart for screen readers. Show a heading beside it yourself. */
  title: string;
  labels: string[];
  series: Series[];
}

const hues = 8;

export const colourOf = (index: number, tone?: Series['tone']) => `var(--${tone ?? `chart-${(index % hues) + 1}`})`;

/** Groups the thousands, and changes no digit. */
export const written = (amount: Amount | undefined) =>
  String(amount ?? '–').replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ','));

/** The range that holds zero and every value, and where in it, from 0 to 100, a value lies. */
export function scaleOf(series: Series[], round = (extreme: number) => extreme) {
  const numbers = series.flatMap(({ values }) => values.map(Number));
  const low = -round(-Math.min(0, ...numbers));
  const high = round(Math.max(0, ...numbers)) || (low === 0 ? 1 : 0);
  return { low, high, at: (amount: Amount | undefined) => (100 * (Number(amount ?? 0) - low)) / (high - low) };
}
