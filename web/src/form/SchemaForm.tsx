import { type ReactNode, type SubmitEvent, useMemo, useState } from 'react';
import { flushSync } from 'react-dom';
import type { JsonRecord } from '../api/json';
import { useTimeZone } from '../ui/time';
import { Control, RecordControls, type References } from './Control';
import { entryOf, type Problems, readEntry } from './entry';
import { shapeOf } from './shape';
import { useFormText } from './text';
import './form.css';

interface Props {
  /** The JSON Schema of an object. Give the form a new key when it changes. */
  schema: unknown;
  initial?: unknown;
  /** Whether it changes a record, whose optional texts can then be emptied. */
  updates?: boolean;
  references?: References;
  /** Also gets what the form would have given untouched, to tell the member's changes by. */
  onSubmit: (value: JsonRecord, untouched: JsonRecord) => void;
  /** What follows the fields: at least a submit button. */
  children: ReactNode;
}

const noProblems: Problems = new Map();

/** A form drawn from a schema. Numbers keep their digits, and optional fields left blank are left out. */
export function SchemaForm({ schema, initial, updates, references, onSubmit, children }: Props) {
  const t = useFormText();
  const timeZone = useTimeZone();
  const shape = useMemo(() => shapeOf(schema, updates), [schema, updates]);
  const [first] = useState(() => entryOf(shape, initial, true, timeZone));
  const [entry, setEntry] = useState(first);
  const [tried, setTried] = useState(false);
  const { value, problems } = readEntry(shape, entry, timeZone);

  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    flushSync(() => setTried(true));
    if (problems.size === 0) onSubmit(value as JsonRecord, readEntry(shape, first, timeZone).value as JsonRecord);
    else event.currentTarget.querySelector<HTMLElement>('[aria-invalid=true]')?.focus();
  }

  const state = { path: '', entry, problems: tried ? problems : noProblems, onChange: setEntry } as const;
  return (
    <form className="schema-form" onSubmit={submit}>
      {shape.kind !== 'record' ? (
        <Control {...state} shape={shape} label={t('json')} required />
      ) : shape.fields().length > 0 ? (
        <RecordControls {...state} shape={shape} references={references} />
      ) : (
        <p className="faint">{t('noFields')}</p>
      )}
      {children}
    </form>
  );
}
