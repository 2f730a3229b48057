import { Button } from 'antd';
import { type ReactNode, useState } from 'react';
import { isList, isNumeric, isRecord, type JsonRecord, toText } from '../api/json';
import { useCommonText } from './text';
import './value.css';

const rowsAtFirst = 20;
const rowsPerStep = 200;

/** Spells out the characters that are invisible or turn text around. The joiners, which emoji and some scripts need, stay. */
const unhidden = (text: string) =>
  text.replace(
    /(?!\u200c|\u200d)\p{Cf}/gu,
    (hidden) => `‹U+${(hidden.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}›`,
  );

/** Labelled values, one below the other. */
export function Fields({ fields }: { fields: { label: string; value: ReactNode }[] }) {
  return (
    <dl className="fields">
      {fields.map(({ label, value }, index) => (
        <div key={index}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/**
 * Any JSON value, as text: lists of records as tables, and records as fields.
 * What a member is asked to confirm is shown `whole`: nothing is folded or scrolled out of sight.
 */
export function Value({ value, whole }: { value: unknown; whole?: boolean }) {
  const t = useCommonText();
  if (isList(value) && value.length > 0) {
    if (!whole && value.every(isRecord)) return <Records records={value} />;
    return (
      <ul className="values">
        {value.map((item, index) => (
          <li key={index}>
            <Value value={item} whole={whole} />
          </li>
        ))}
      </ul>
    );
  }
  if (isRecord(value) && Object.keys(value).length > 0) {
    return (
      <Fields
        fields={Object.entries(value).map(([label, field]) => ({
          label,
          value: <Value value={field} whole={whole} />,
        }))}
      />
    );
  }
  if (value == null || value === '' || isList(value) || isRecord(value))
    return <span className="blank">{t('blank')}</span>;
  return (
    <bdi className="value">
      {typeof value === 'boolean' ? t(value ? 'yes' : 'no') : whole ? unhidden(toText(value)) : toText(value)}
    </bdi>
  );
}

const isFigure = (value: unknown) => isNumeric(value) || (typeof value === 'string' && /^-?\d+\.\d+$/.test(value));

/** What names a record comes first, since many systems sort fields by the alphabet. */
const naming = /^(id|no|number|code|title|name|subject|编号|标题|名称)$/i;

export function Records({ records }: { records: JsonRecord[] }) {
  const t = useCommonText();
  const [limit, setLimit] = useState(rowsAtFirst);
  const rows = records.slice(0, limit).map((record) => new Map(Object.entries(record)));
  const names = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const columns = names
    .toSorted((a, b) => Number(naming.test(b)) - Number(naming.test(a)))
    .map((name) => ({
      name,
      className: rows.every((row) => row.get(name) == null || isFigure(row.get(name))) ? 'figure' : undefined,
    }));
  return (
    <>
      <Scroller>
        <thead>
          <tr>
            {columns.map(({ name, className }) => (
              <th key={name} className={className}>
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {columns.map(({ name, className }) => (
                <td key={name} className={className}>
                  <Cell value={row.get(name)} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </Scroller>
      {records.length > limit && (
        <Button type="text" size="small" block onClick={() => setLimit(limit + rowsPerStep)}>
          {t('more')} ({records.length - limit})
        </Button>
      )}
    </>
  );
}

/** A table that scrolls sideways by itself, so that the page never does. */
export function Scroller({ children }: { children?: ReactNode }) {
  const t = useCommonText();
  return (
    <div className="records" role="group" aria-label={t('result.table')} tabIndex={0}>
      <table>{children}</table>
    </div>
  );
}

// Nested records are folded, and drawn only once opened, to keep a row one line high.
function Cell({ value }: { value: unknown }) {
  const t = useCommonText();
  const [open, setOpen] = useState(false);
  if (value == null || value === '') return null;
  if (!isRecord(value) && !(isList(value) && value.some(isRecord))) return <Value value={value} />;
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="faint">{isList(value) ? t('result.count', { count: value.length }) : t('details')}</summary>
      {open && <Value value={value} />}
    </details>
  );
}
