// An http call template and its schema, taken apart for a form and put together again.
// Whatever the form has no field for is carried along untouched.
import { isList, isRecord, type JsonRecord, toText } from '../../api/json';

export interface Call {
  template: JsonRecord;
  inputSchema: JsonRecord;
}

export interface Argument {
  name: string;
  place: string;
  required: boolean;
  schema: unknown;
  /** Its entry in the template, if it had one. */
  parameter?: JsonRecord;
}

export interface Request {
  method: string;
  path: string;
  arguments: Argument[];
  original: Call;
}

export const blankCall: Call = {
  template: { method: 'GET', path: '/' },
  inputSchema: { type: 'object', properties: {}, additionalProperties: false },
};

export const recordOf = (value: unknown) => (isRecord(value) ? value : {});
const listOf = (value: unknown) => (isList(value) ? value : []);
const argumentOf = (parameter: JsonRecord) =>
  'value' in parameter ? undefined : toText(parameter.argument ?? parameter.name);

/** Where an argument goes that the template does not name. */
export function usualPlace({ method, path, original }: Omit<Request, 'arguments'>, name: string) {
  if (path.includes(`{${name}}`)) return 'path';
  return toText(original.template.others) || (['GET', 'HEAD', 'DELETE'].includes(method) ? 'query' : 'body');
}

export function takeApart(original: Call): Request {
  const { template, inputSchema } = original;
  const request = { method: toText(template.method).toUpperCase(), path: toText(template.path), original };
  const parameters = new Map(
    listOf(template.parameters)
      .filter(isRecord)
      .map((one) => [argumentOf(one), one]),
  );
  return {
    ...request,
    arguments: Object.entries(recordOf(inputSchema.properties)).map(([name, schema]) => ({
      name,
      schema,
      place: toText(parameters.get(name)?.in) || usualPlace(request, name),
      required: listOf(inputSchema.required).includes(name),
      parameter: parameters.get(name),
    })),
  };
}

/** Gives each {name} in the path its argument. */
export function withPathArguments(request: Request): Request {
  const fixed = listOf(request.original.template.parameters)
    .filter(isRecord)
    .filter((one) => !argumentOf(one) && one.in === 'path');
  const placed = new Set([
    ...fixed.map(({ name }) => name),
    ...request.arguments.flatMap(({ name, place, parameter }) =>
      place === 'path' && parameter?.argument ? [parameter.name, name] : [],
    ),
  ]);
  const names = new Set(
    [...request.path.matchAll(/(?<=\{)[^{}/]+(?=\})/g)].map(([name]) => name).filter((name) => !placed.has(name)),
  );
  const kept = request.arguments.map((one) => (names.has(one.name) ? { ...one, place: 'path', required: true } : one));
  const added = [...names].filter((name) => !kept.some((one) => one.name === name));
  return {
    ...request,
    arguments: [...kept, ...added.map((name) => ({ name, place: 'path', required: true, schema: { type: 'string' } }))],
  };
}

export function putTogether(request: Request): Call {
  const { template, inputSchema } = request.original;
  const inForm = new Set(Object.keys(recordOf(inputSchema.properties)));
  const all = request.arguments.map((one) => ({ ...one, name: one.name.trim() }));
  const parameters = [
    ...all
      .filter(({ name, place, parameter }) => parameter ?? place !== usualPlace(request, name))
      .map(({ name, place, parameter }) => ({
        ...parameter,
        [parameter?.argument ? 'argument' : 'name']: name,
        in: place,
      })),
    ...listOf(template.parameters).filter((one) => !inForm.has(argumentOf(recordOf(one)) ?? '')),
  ];
  const required = [
    ...all.filter((one) => one.required).map(({ name }) => name),
    ...listOf(inputSchema.required).filter((name) => !inForm.has(toText(name))),
  ];
  return {
    template: {
      ...template,
      method: request.method,
      path: request.path.trim(),
      parameters: inOrder(
        parameters,
        template.parameters,
        (one) => toText(recordOf(one).in) + toText(recordOf(one).name),
      ),
    },
    inputSchema: {
      ...inputSchema,
      properties: Object.fromEntries(all.map(({ name, schema }) => [name, schema])),
      required: inOrder(required, inputSchema.required, toText),
    },
  };
}

/** Keeps a list in the order that it had, with what is new at the end: a mere reordering would need a review. */
function inOrder(list: unknown[], before: unknown, keyOf: (item: unknown) => string) {
  const ranks = new Map(listOf(before).map((item, index) => [keyOf(item), index]));
  const rank = (item: unknown) => ranks.get(keyOf(item)) ?? ranks.size;
  return list.length === 0 && before === undefined ? undefined : list.toSorted((a, b) => rank(a) - rank(b));
}
