// Reduces a JSON Schema to the few shapes that a form can draw. What fits none is
// typed as JSON, and the server still validates against the whole schema.
import { isList, isRecord, type JsonRecord, toText } from '../api/json';

interface Words {
  title?: string;
  description?: string;
  fallback?: unknown;
  unit?: string;
  /** What a blank value means. */
  blank?: string;
  /** Whether the value is the id of a record. */
  refers?: boolean;
}

export type Shape = Words &
  (
    | { kind: 'text'; long: boolean; mayEmpty: boolean; pattern?: RegExp }
    | { kind: 'number' | 'integer' | 'money' | 'date' | 'dateTime' | 'json' }
    | { kind: 'choice'; options: Option[] }
    | { kind: 'list'; item: Shape }
    // Fields are worked out when they are opened, because a schema may contain itself.
    | { kind: 'record'; fields: () => Field[] }
  );

export interface Option {
  value: unknown;
  label?: string;
}

export interface Field {
  name: string;
  required: boolean;
  shape: Shape;
}

const maxDepth = 8;
/** A pattern that only the server's dialect understands is left to the server. */
function patternOf(source: unknown) {
  try {
    return typeof source === 'string' ? new RegExp(source, 'u') : undefined;
  } catch {
    return undefined;
  }
}

const longText = /body|content|comment|description|note|reason|remark|text/i;

const listOf = (value: unknown) => (isList(value) ? value : []);
const recordOf = (value: unknown) => (isRecord(value) ? value : {});
const textOf = (value: unknown) => (typeof value === 'string' && value !== '' ? value : undefined);

const alternativesOf = (schema: JsonRecord) =>
  listOf(schema.oneOf ?? schema.anyOf)
    .map(recordOf)
    .filter(({ type }) => type !== 'null');

function follow(root: unknown, reference: string) {
  const steps = reference.split('/').slice(1);
  return steps.reduce(
    (at, step) => recordOf(at)[decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~')],
    root,
  );
}

/** Folds references, allOf and "this or null" into one schema. */
function flatten(root: unknown, value: unknown, followed: Set<unknown>): JsonRecord {
  const schema = recordOf(value);
  const alternatives = alternativesOf(schema);
  const parts = [...listOf(schema.allOf), ...(alternatives.length === 1 ? alternatives : [])];
  if (typeof schema.$ref === 'string' && !followed.has(schema.$ref)) {
    followed.add(schema.$ref);
    parts.push(follow(root, schema.$ref));
  }
  return parts
    .map((part) => flatten(root, part, followed))
    .reduce(
      (all, part) => ({
        ...part,
        ...all,
        properties: { ...recordOf(part.properties), ...recordOf(all.properties) },
        required: [...listOf(part.required), ...listOf(all.required)],
      }),
      schema,
    );
}

function optionsOf(schema: JsonRecord, type: unknown): Option[] {
  const alternatives = alternativesOf(schema);
  if (isList(schema.enum)) {
    const labels = listOf(schema['x-enumLabels']);
    return schema.enum
      .map((value, index) => ({ value, label: textOf(labels[index]) }))
      .filter(({ value }) => value !== null);
  }
  if (alternatives.length > 0 && alternatives.every((one) => 'const' in one)) {
    return alternatives.map((one) => ({ value: one.const, label: textOf(one.title) }));
  }
  if ('const' in schema) return [{ value: schema.const }];
  return type === 'boolean' ? [{ value: true }, { value: false }] : [];
}

/** In an update, texts can be emptied unless the schema wants something in them. */
export function shapeOf(root: unknown, updates = false): Shape {
  function reduce(value: unknown, name: string, depth: number): Shape {
    const followed = new Set();
    const schema = flatten(root, value, followed);
    const words = {
      title: textOf(schema.title),
      description: textOf(schema.description),
      fallback: schema.default,
      unit: textOf(schema['x-unit']),
      blank: textOf(schema['x-emptyMeans']),
      refers: 'x-ref' in schema,
    };
    const type = [schema.type].flat().find((one) => one !== 'null');
    const options = optionsOf(schema, type);
    if (options.length > 0) return { ...words, kind: 'choice', options };
    // Its description speaks of cents, which is not what the member types.
    if (type === 'integer' && schema['x-format'] === 'money')
      return { ...words, description: undefined, kind: 'money' };
    if (type === 'number' || type === 'integer') return { ...words, kind: type };
    if (type === 'string') {
      const format = schema.format ?? schema['x-format'];
      if (format === 'date') return { ...words, kind: 'date' };
      if (format === 'date-time' || format === 'datetime') return { ...words, kind: 'dateTime' };
      const long =
        format === 'text' || format === 'markdown' || longText.test(name) || Number(toText(schema.maxLength)) > 255;
      const mayEmpty = updates && !schema.format && !words.refers && !(Number(toText(schema.minLength)) > 0);
      return { ...words, kind: 'text', long, mayEmpty, pattern: patternOf(schema.pattern) };
    }
    if (depth >= maxDepth) return { ...words, kind: 'json' };
    if (type === 'array') return { ...words, kind: 'list', item: reduce(schema.items, '', depth + 1) };

    // The fields of alternatives are all offered, and none of them is required.
    const branches = [schema, ...alternativesOf(schema).map((one) => flatten(root, one, followed))];
    const properties = new Map(branches.flatMap((branch) => Object.entries(recordOf(branch.properties))));
    const takesNothing = depth === 0 && !schema.additionalProperties;
    if (properties.size === 0 && !takesNothing) return { ...words, kind: 'json' };
    const required = listOf(schema.required);
    const fields = () =>
      [...properties]
        .map(([field, property]) => ({
          name: field,
          required: required.includes(field),
          shape: reduce(property, field, depth + 1),
        }))
        .sort((a, b) => Number(b.required) - Number(a.required));
    return { ...words, kind: 'record', fields };
  }
  return reduce(root, '', 0);
}
