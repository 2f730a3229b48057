// An entry is what the member has typed so far: text at the leaves, and the index of
// a chosen option. It becomes a value only on submitting, so no digit passes through a float.
import dayjs from 'dayjs';
import timezone from 'dayjs/plugin/timezone';
import utc from 'dayjs/plugin/utc';
import { isList, isRecord, parseJson, parseNumber, toJson, toText } from '../api/json';
import { amountOf, centsOf } from './money';
import type { Shape } from './shape';

dayjs.extend(utc);
dayjs.extend(timezone);

/** Stands for a text that is to be sent empty, where a blank one would be left out. */
export const emptied = Symbol('emptied');

export type Entry = string | undefined | typeof emptied | Entry[] | { [field: string]: Entry };

/** What is wrong, by the path of its field. */
export type Problems = Map<string, 'required' | 'number' | 'integer' | 'money' | 'json' | 'pattern'>;

export const itemsOf = (entry: Entry) => (Array.isArray(entry) ? entry : []);
export const fieldsOf = (entry: Entry) => (typeof entry === 'object' && !Array.isArray(entry) ? entry : {});
export const fieldOf = (entry: Entry, name: string) =>
  Object.hasOwn(fieldsOf(entry), name) ? fieldsOf(entry)[name] : undefined;
export const pathTo = (path: string, step: string | number) => `${path}/${encodeURIComponent(step)}`;

/** The entry that a form starts with. Only a required field starts with its default. */
export function entryOf(shape: Shape, given: unknown, required: boolean, timeZone?: string): Entry {
  const value = given ?? (required ? shape.fallback : undefined);
  if (shape.kind === 'record' && (required || isRecord(value))) {
    const values = new Map(Object.entries(isRecord(value) ? value : {}));
    return Object.fromEntries(
      shape
        .fields()
        .map((field) => [field.name, entryOf(field.shape, values.get(field.name), field.required, timeZone)]),
    );
  }
  if (value == null) return undefined;
  switch (shape.kind) {
    case 'list':
      return isList(value) ? value.map((item) => entryOf(shape.item, item, true, timeZone)) : undefined;
    case 'choice': {
      const index = shape.options.findIndex((option) => toJson(option.value) === toJson(value));
      return index < 0 ? undefined : String(index);
    }
    case 'dateTime': {
      const instant = dayjs(toText(value));
      return instant.isValid() ? instant.tz(timeZone).format('YYYY-MM-DDTHH:mm:ss') : undefined;
    }
    case 'money':
      return amountOf(toText(value));
    case 'json':
      return toJson(value, 2);
    default:
      return toText(value);
  }
}

export function isBlank(entry: Entry): boolean {
  return typeof entry === 'object' ? Object.values(entry).every(isBlank) : entry !== emptied && !entry?.trim();
}

const numerals = { integer: /^-?(0|[1-9]\d*)$/, number: /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/ };

/** Turns a form's entry into its value. What is optional and blank is left out. */
export function readEntry(root: Shape, whole: Entry, timeZone?: string) {
  const problems: Problems = new Map();

  function read(shape: Shape, entry: Entry, required: boolean, path: string): unknown {
    if (entry === emptied) return '';
    if (!required && isBlank(entry)) return undefined;
    if (shape.kind === 'record') {
      const values = shape
        .fields()
        .map(
          ({ name, ...field }) =>
            [name, read(field.shape, fieldOf(entry, name), field.required, pathTo(path, name))] as const,
        );
      return Object.fromEntries(values.filter(([, value]) => value !== undefined));
    }
    if (shape.kind === 'list')
      return itemsOf(entry).map((item, index) => read(shape.item, item, true, pathTo(path, index)));
    if (typeof entry !== 'string' || isBlank(entry)) {
      problems.set(path, 'required');
      return undefined;
    }
    switch (shape.kind) {
      case 'choice':
        return shape.options[Number(entry)]?.value;
      case 'dateTime':
        return dayjs.tz(entry, timeZone).format();
      case 'integer':
      case 'money':
      case 'number': {
        // A Chinese keyboard gives full-width digits, and 。 for the point.
        const typed = entry.normalize('NFKC').replace('。', '.').trim();
        const numeral = shape.kind === 'money' ? centsOf(typed) : numerals[shape.kind].exec(typed)?.[0];
        if (numeral) return parseNumber(numeral);
        problems.set(path, shape.kind);
        return undefined;
      }
      case 'json':
        try {
          return parseJson(entry);
        } catch {
          problems.set(path, 'json');
          return undefined;
        }
      default:
        if (shape.kind === 'text' && shape.pattern?.test(entry) === false) problems.set(path, 'pattern');
        return entry;
    }
  }

  return { value: read(root, whole, true, ''), problems };
}
