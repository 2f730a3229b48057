// What the member has entered for each field of a rule, and the terms that it comes to.
import { isRecord, toText } from '../api/json';
import { type Entry, entryOf, fieldOf, itemsOf, type Problems, readEntry } from '../form/entry';
import type { Field, Shape } from '../form/shape';
import type { Condition } from './queries';

export interface Term {
  allowed: boolean;
  operator: 'any' | 'is' | 'between';
  values: Entry;
  bounds: Entry;
}

export function operatorsOf({ kind }: Shape): Term['operator'][] {
  if (kind === 'list' || kind === 'record' || kind === 'json') return ['any'];
  // Money is often a text.
  return kind === 'number' || kind === 'integer' || kind === 'text' ? ['any', 'is', 'between'] : ['any', 'is'];
}

export function firstTerm({ name, required, shape }: Field, example: unknown): Term {
  const given = isRecord(example) && Object.hasOwn(example, name) ? example[name] : undefined;
  return {
    allowed: required || given !== undefined,
    operator: 'any',
    values: [entryOf(shape, given, false)],
    bounds: {},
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

/** A value as the member entered it, which for a choice is its label. */
function labelOf(shape: Shape, entry: Entry) {
  const option = shape.kind === 'choice' ? shape.options[Number(entry)] : undefined;
  return option ? (option.label ?? toText(option.value)) : typeof entry === 'string' ? entry : '';
}

export function readTerm({ name: field, shape }: Field, term: Term): { conditions: Condition[]; problems: Problems } {
  if (!term.allowed || term.operator === 'any') return { conditions: [], problems: new Map() };
  const asked = shapeOfTerm(shape, term, { atLeast: '', atMost: '' });
  const { value, problems } = readEntry(asked, term.operator === 'is' ? term.values : term.bounds);
  const conditions: Condition[] = [];
  if (Array.isArray(value) && value.length > 0) {
    const labels = itemsOf(term.values).map((entry) => labelOf(shape, entry));
    conditions.push({ field, operator: 'is', values: value.map(toText), labels });
  }
  for (const operator of bounds) {
    if (!isRecord(value) || value[operator] === undefined) continue;
    const labels = [labelOf(shape, fieldOf(term.bounds, operator))];
    conditions.push({ field, operator, values: [toText(value[operator])], labels });
  }
  return { conditions, problems };
}
