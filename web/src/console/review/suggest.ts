// Guesses at the read that shows a write's record, and at how their arguments pair up.
import type { Schemas } from '../../api/client';
import { isRecord, toText } from '../../api/json';
import type { Detail, Summary } from '../capabilities/queries';
import { argumentsOf } from './schema';

const segmentsOf = (path: string) =>
  path
    .replace(/\{[^}]*\}/g, '{}')
    .split('/')
    .filter(Boolean);

/** The last segment of a path that reads one record, in APIs that name their verbs. */
const readsOne = /^(get|detail|info|view|show|\{\})$/i;

function closeness(write: string[], read: string[]) {
  const differs = read.findIndex((segment, index) => segment !== write[index]);
  const shared = differs < 0 ? read.length : differs;
  // PATCH /orders/{id} and POST /orders/{id}/close are about GET /orders/{id}; PUT /order/update about GET /order/get.
  const sameRecord =
    differs < 0
      ? read.includes('{}')
      : shared === read.length - 1 && shared >= write.length - 1 && shared > 0 && readsOne.test(read[shared] ?? '');
  return { shared, sameRecord };
}

/** Puts the likeliest reads first, and names the first if it seems to read the very record. */
export function rankReads({ definition: { template } }: Detail, reads: Summary[]) {
  const write = segmentsOf(isRecord(template) ? toText(template.path) : '');
  const ranked = reads
    .map((read) => ({ read, ...closeness(write, segmentsOf(read.operation.replace(/^\S+ /, ''))) }))
    .sort((a, b) => Number(b.sameRecord) - Number(a.sameRecord) || b.shared - a.shared);
  return { reads: ranked.map(({ read }) => read), suggested: ranked.find(({ sameRecord }) => sameRecord)?.read };
}

const bare = (name: string) => name.replace(/^(path|query|body)_/, '').toLowerCase();

/** The read's arguments that must be given: the gate fills the scope parameter itself. */
export const neededBy = (read: Detail) =>
  argumentsOf(read)
    .filter(({ name, required }) => required && bare(name) !== read.review.scope.parameter?.toLowerCase())
    .map(({ name }) => name);

/** Binds what the read needs, and its id, to the write's arguments of the same names. */
export function suggestBindings(write: Detail, read: Detail): Record<string, Schemas['Binding']> {
  const given = argumentsOf(write)
    .map(({ name }) => name)
    .sort((a, b) => Number(b.startsWith('path_')) - Number(a.startsWith('path_')));
  const wanted = [...neededBy(read), ...read.arguments.filter((name) => name === 'id')];
  return Object.fromEntries(
    wanted.flatMap((name) => {
      const match = given.find((other) => bare(other) === bare(name));
      return match ? [[name, { from: `input.${match}` }]] : [];
    }),
  );
}
