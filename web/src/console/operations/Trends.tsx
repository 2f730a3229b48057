import type { Schemas } from '../../api/client';
import { type Amount, type Series, written } from '../../chart/data';
import { type Figure, Figures } from '../../chart/Figures';
import { LineChart } from '../../chart/LineChart';
import { duration, milliseconds } from '../../trace/duration';
import { Section } from '../../ui/Page';
import { useOperationsText } from './text';

type Counts = Schemas['UsageFigures'];

export const tokensOf = (counts: Counts) => counts.inputTokens + counts.outputTokens;

export function Totals({ total }: { total: Counts }) {
  const t = useOperationsText();
  const median = ({ p50 }: Counts['reads']) => (p50 ? t('medianOf', { time: duration(p50) }) : undefined);
  const unpriced = total.unpricedTokens > 0 ? t('unpriced', { tokens: written(total.unpricedTokens) }) : undefined;
  const spend = total.spend.map(({ currency, amount }) => ({ label: `${t('spend')} (${currency})`, value: amount }));
  const figures: Figure[] = [
    { label: t('calls'), value: total.calls, note: median(total.reads) },
    { label: t('failures'), value: total.failures, tone: total.failures > 0 ? 'bad' : undefined },
    { label: t('refusals'), value: total.refusals, tone: total.refusals > 0 ? 'warn' : undefined },
    { label: t('applied'), value: total.applied },
    { label: t('turns'), value: total.turns.count, note: median(total.turns) },
    { label: t('tokens'), value: tokensOf(total), note: unpriced },
    ...(spend.length > 0 ? spend : [{ label: t('spend'), value: null }]),
  ];
  return <Figures figures={figures} />;
}

/** A chart for each measure that the period has anything of. */
export function Trends({ total, series }: Pick<Schemas['UsageReport'], 'total' | 'series'>) {
  const t = useOperationsText();
  const labels = series.map(({ name }) => (name.includes('T') ? `${name.slice(-2)}:00` : name));
  const line = (name: string, value: (counts: Counts) => Amount, tone?: Series['tone']) => ({
    name,
    tone,
    values: series.map(value),
  });
  const latency = (of: 'reads' | 'turns', unit: (microseconds: number) => number) =>
    (['p50', 'p95'] as const).map((percentile) =>
      line(t(percentile === 'p50' ? 'median' : 'p95'), ({ [of]: { [percentile]: time } }) =>
        time ? unit(time) : null,
      ),
    );
  const charts = [
    {
      title: t('callsChart'),
      shown: total.calls + total.failures + total.refusals > 0,
      series: [
        line(t('calls'), ({ calls }) => calls),
        line(t('refusals'), ({ refusals }) => refusals),
        line(t('failures'), ({ failures }) => failures, 'bad'),
      ],
    },
    { title: t('readTime'), shown: total.reads.count > 0, series: latency('reads', milliseconds) },
    {
      title: t('turnTime'),
      shown: total.turns.count > 0,
      series: latency('turns', (microseconds) => Math.round(microseconds / 1e4) / 100),
    },
    {
      title: t('tokens'),
      shown: tokensOf(total) > 0,
      series: (['inputTokens', 'outputTokens'] as const).map((kind) => line(t(kind), (counts) => counts[kind])),
    },
    ...total.spend.map(({ currency }) => ({
      title: `${t('spend')} (${currency})`,
      shown: true,
      series: [line(currency, ({ spend }) => spend.find((money) => money.currency === currency)?.amount ?? 0)],
    })),
  ];
  return (
    <div className="trends">
      {charts.map(
        ({ title, shown, series: lines }) =>
          shown && (
            <Section key={title} title={title}>
              <LineChart title={title} labels={labels} series={lines} />
            </Section>
          ),
      )}
    </div>
  );
}
