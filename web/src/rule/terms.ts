// What the member has entered for each field of a rule, and the terms that it comes to.
import { isRecord, toText } from '../api/json';
import { type Entry, entryOf, fieldOf, itemsOf, type Problems, readEntry } from '../form/entry';
import type { Field, Shape } from '../form/shape';
import { own } from '../proposal/Looked';
import type { Condition, Example } from './queries';

export interface Term {
  allowed: boolean;
  operator: 'any' | 'is' | 'between';
  values: Entry;
  bounds: Entry;
  /** Of the records that the field refers to, by id. */
  names: Map<string, string>;
}

export function operatorsOf({ kind, refers }: Shape): Term['operator'][] {
  if (kind === 'list' || kind === 'record' || kind === 'json') return ['any'];
  if (refers) return ['any', 'is'];
  // Money is often a text.
  return ['number', 'integer', 'money', 'text'].includes(kind) ? ['any', 'is', 'between'] : ['any', 'is'];
}

export function firstTerm({ name, required, shape }: Field, example?: Example): Term {
  const given = isRecord(example?.input) ? own(example.input, name) : undefined;
  return {
    allowed: required || given !== undefined,
    operator: 'any',
    values: [entryOf(shape, given, false)],
    bounds: {},
    names: new Map(Object.entries(own(example?.looks, name)?.names ?? {})),
  };
}

const bounds = ['atLeast', 'atMost'] as const;

/** The shape of what a term's operator asks for. */
export function shapeOfTerm(shape: Shape, { operator }: Term, titles: Record<(typeof bounds)[number], string>): Shape {
  const plain = { ...shape, description: undefined, fallback: undefined, ...('long' in shape && { long: false }) };
  if (operator === 'is') return { kind: 'list', item: plain };
  const bound = (title: string): Shape => (shape.kind === 'text' ? { kind: 'number', title } : { ...plain, title });
  return {
    kind: 'record',
    fields: () => bounds.map((name) => ({ name, required: false, shape: bound(titles[name]) })),
  };
}

/** A value as the member entered it, which for a choice is its label, and for a record its name. */
function labelOf(shape: Shape, entry: Entry, names?: Term['names']) {
  const option = shape.kind === 'choice' ? shape.options[Number(entry)] : undefined;
  return option
    ? (option.label ?? toText(option.value))
    : typeof entry === 'string'
      ? (names?.get(entry) ?? entry)
      : '';
}

export function readTerm({ name: field, shape }: Field, term: Term): { conditions: Condition[]; problems: Problems } {
  if (!term.allowed || term.operator === 'any') return { conditions: [], problems: new Map() };
  const asked = shapeOfTerm(shape, term, { atLeast: '', atMost: '' });
  const { value, problems } = readEntry(asked, term.operator === 'is' ? term.values : term.bounds);
  const conditions: Condition[] = [];
  if (Array.isArray(value) && value.length > 0) {
    const labels = itemsOf(term.values).map((entry) => labelOf(shape, entry, term.names));
    conditions.push({ field, operator: 'is', values: value.map(toText), labels });
  }
  for (const operator of bounds) {
    if (!isRecord(value) || value[operator] === undefined) continue;
    const labels = [labelOf(shape, fieldOf(term.bounds, operator))];
    conditions.push({ field, operator, values: [toText(value[operator])], labels });
  }
  return { conditions, problems };
}
