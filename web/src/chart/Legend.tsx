import { colourOf, type Series } from './data';

export function Swatch({ colour }: { colour: string }) {
  return <span className="chart-swatch" style={{ background: colour }} />;
}

/** One series needs no legend. Screen readers get the names with the values. */
export function Legend({ series }: { series: Series[] }) {
  return (
    series.length > 1 && (
      <p className="chart-legend faint" aria-hidden>
        {series.map(({ name, tone }, index) => (
          <span key={index}>
            <Swatch colour={colourOf(index, tone)} />
            {name}
          </span>
        ))}
      </p>
    )
  );
}
