// JSON that keeps every digit. A number which JavaScript would write back
// differently (19 digits, or 12.50) is held as an ExactNumber; the rest stay numbers.
import { LosslessNumber as ExactNumber, parse, stringify } from 'lossless-json';

export { ExactNumber };

export type JsonRecord = Record<string, unknown>;

/** Reads the text of a JSON number. */
export const parseNumber = (text: string) => (String(Number(text)) === text ? Number(text) : new ExactNumber(text));

export const parseJson = (text: string): unknown =>
  parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });

export const toJson = (value: unknown, indent?: number) => stringify(value, null, indent) ?? '';

export const isNumeric = (value: unknown): value is number | ExactNumber =>
  typeof value === 'number' || value instanceof ExactNumber;

export const isList = (value: unknown): value is unknown[] => Array.isArray(value);

export const isRecord = (value: unknown): value is JsonRecord =>
  typeof value === 'object' && value !== null && !isList(value) && !isNumeric(value);

/** A string as it is, and anything else as JSON. */
export const toText = (value: unknown) => (typeof value === 'string' ? value : toJson(value));
