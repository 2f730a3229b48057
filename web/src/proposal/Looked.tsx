import type { Schemas } from '../api/client';
import { isList, isNumeric, isRecord, toText } from '../api/json';
import { amountOf, grouped } from '../form/money';
import { Fields, Value } from '../ui/Value';

export type Look = Schemas['Look'];

/** What a record has under a name that came from outside, and may be "constructor". */
export const own = <T,>(record: Record<string, T> | undefined, name: string) =>
  record && Object.hasOwn(record, name) ? record[name] : undefined;

/** A value as its schema says to show it: by its label or name, as money, with its unit, or as what blank means. */
export function Looked({ value, look }: { value: unknown; look?: Look }) {
  if (!look) return <Value value={value} whole />;
  if (value == null || value === '' || (isList(value) && value.length === 0)) {
    return look.emptyMeans ? <span className="blank">{look.emptyMeans}</span> : <Value value={value} whole />;
  }
  if (isList(value)) {
    return (
      <ul className="values">
        {value.map((element, index) => (
          <li key={index}>
            <Looked value={element} look={look} />
          </li>
        ))}
      </ul>
    );
  }
  if (isRecord(value) && Object.keys(value).length > 0) {
    const fields = Object.entries(value).map(([name, field]) => ({
      label: own(look.fields, name)?.label ?? name,
      value: <Looked value={field} look={own(look.fields, name)} />,
    }));
    return <Fields fields={fields} />;
  }
  const name = own(look.names, toText(value));
  const amount = look.format === 'money' && isNumeric(value) ? amountOf(toText(value)) : undefined;
  return (
    <>
      <Value value={name ?? (amount ? grouped(amount) : value)} whole />
      {look.unit && !name && <span> {look.unit}</span>}
      {/* Two records may share a name, and it is the id that is sent. */}
      {look.refers && name && (
        <span className="looked-id">
          {' '}
          <Value value={value} whole />
        </span>
      )}
    </>
  );
}
