// The parts of OpenAPI that the server's own document uses.
import { ApiError, apiUrl } from '../api/client';
import { parseJson } from '../api/json';

export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  contentEncoding?: string;
  description?: string;
  enum?: string[];
  default?: string | number | boolean;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  required?: string[];
}

type Content = Record<string, { schema?: Schema }>;

export type Access = 'public' | 'gated' | 'member' | 'in-person' | 'admin' | 'admin-in-person' | 'auditor';

interface Described {
  operationId: string;
  summary: string;
  'x-access': Access;
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: { content: Content };
  responses: Record<string, { description: string; content?: Content }>;
}

export interface Operation extends Described {
  method: string;
  path: string;
}

export type Schemas = Record<string, Schema>;

export const descriptionUrl = `${apiUrl}/openapi.json`;

export async function fetchDescription() {
  const reply = await fetch(descriptionUrl).catch(() => undefined);
  if (!reply?.ok) throw new ApiError('unreachable');
  const { paths, components } = parseJson(await reply.text()) as {
    paths: Record<string, Record<string, Described>>;
    components: { schemas: Schemas };
  };
  const operations: Operation[] = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => ({ ...described, method: method.toUpperCase(), path })),
  );
  return { operations, schemas: components.schemas };
}

export const shortPath = (path: string) => path.replace(/^\/api\/v1/, '');

/** Operations are grouped by what their paths start with: /proposals, /admin/skills. */
export const groupOf = ({ path }: Operation) => /^(\/admin)?\/[^/]+/.exec(shortPath(path))?.[0] ?? path;

const nameOf = (reference: string) => reference.slice(reference.lastIndexOf('/') + 1);

const valuesOf = ({ additionalProperties }: Schema) =>
  typeof additionalProperties === 'object' ? additionalProperties : undefined;

/** The object that a value is, lists or maps to. */
export function objectOf(schema: Schema, schemas: Schemas): Schema | undefined {
  const inner = schema.$ref ? schemas[nameOf(schema.$ref)] : (schema.items ?? valuesOf(schema));
  if (inner) return objectOf(inner, schemas);
  return schema.properties ? schema : undefined;
}

export function typeOf(schema: Schema): string {
  const values = valuesOf(schema);
  if (schema.$ref) return nameOf(schema.$ref);
  if (schema.items) return `${typeOf(schema.items)}[]`;
  if (values) return `{ string: ${typeOf(values)} }`;
  return (
    schema.contentEncoding ??
    (schema.type === 'string' ? schema.format : undefined) ??
    [schema.type ?? 'JSON'].flat().join(' | ')
  );
}

/** A value with only what is required. */
export function exampleOf(schema: Schema, schemas: Schemas): unknown {
  if (schema.$ref) return exampleOf(schemas[nameOf(schema.$ref)] ?? {}, schemas);
  if (schema.enum) return schema.enum[0];
  if (schema.items) return [];
  if (schema.type === 'string') return '…';
  if (schema.type === 'boolean') return false;
  if (schema.type === 'integer' || schema.type === 'number') return schema.minimum ?? 0;
  return Object.fromEntries(
    (schema.required ?? []).map((name) => [name, exampleOf(schema.properties?.[name] ?? {}, schemas)]),
  );
}
