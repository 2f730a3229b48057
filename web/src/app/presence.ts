import { isList, isNumeric, isRecord, parseJson, toText } from '../api/json';
import type { Presence } from './panel';
import type { App } from './references';

const maxText = 256 << 10;
const maxSelected = 200;
const maxId = 200;

function idOf(value: unknown) {
  const id = typeof value === 'string' || isNumeric(value) ? toText(value) : '';
  return id && id.length <= maxId ? id : undefined;
}

function selected(app: App, record: unknown) {
  if (!isRecord(record)) return [];
  const entity = app.entities.find(({ type }) => type === record.type);
  const id = idOf(record.id);
  if (!entity || !id) return [];
  const given = Object.entries(isRecord(record.fields) ? record.fields : {});
  const fields = Object.fromEntries(given.filter(([name]) => entity.context?.expose?.includes(name)));
  return [{ type: entity.type, id, fields }];
}

/** Keeps of a page's report what its manifest exposes. The server does so again. */
export function readPresence(app: App, text: unknown): Presence | undefined {
  let report: unknown;
  try {
    report = typeof text === 'string' && text.length <= maxText && parseJson(text);
  } catch {
    return undefined;
  }
  if (!isRecord(report)) return undefined;
  const { route, selection, form, flags } = report;
  return {
    app: app.id,
    route: typeof route === 'string' && /^\/(?![/\\])/.test(route) ? route : undefined,
    selection: isList(selection) ? selection.slice(0, maxSelected).flatMap((record) => selected(app, record)) : [],
    form: isRecord(form) && typeof form.op === 'string' ? { op: form.op, id: idOf(form.id) } : undefined,
    flags: isList(flags) ? flags.filter((flag) => typeof flag === 'string') : [],
  };
}
