import type { ReactNode } from 'react';
import './listing.css';

export interface Column<Row> {
  title: ReactNode;
  /** `main` takes the spare width, `tight` the least; `minor` is left out for lack of room; `check` selects. */
  fit?: 'main' | 'tight' | 'minor' | 'check';
  cell: (row: Row) => ReactNode;
}

interface Props<Row> {
  label: string;
  rows: Row[];
  keyOf: (row: Row) => string;
  columns: Column<Row>[];
  /** The rows answer an earlier search. */
  busy?: boolean;
}

/** A table whose rows wrap on a narrow screen. A `row-link` in a row makes all of it clickable. */
export function Listing<Row>({ label, rows, keyOf, columns, busy }: Props<Row>) {
  return (
    <div className="listing sheet" aria-busy={busy}>
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ title, fit }, index) => (
              <th key={index} scope="col" data-fit={fit}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ cell, fit }, index) => (
                <td key={index} data-fit={fit}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
