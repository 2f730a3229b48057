// A reference names a place in an app, as k3://crm/account/c1 does. The workbench has a page for each, below apps/.
import type { Schemas } from '../api/client';

export type App = Schemas['AppOffer'];

const scheme = 'k3://';
const maxLength = 8 << 10;
const pages = new URL('apps/', document.baseURI).href;

/** Takes a reference or the workbench's page for one, and gives what follows k3://. */
export function pathOf(address: string) {
  const start = [scheme, pages].find((start) => address.startsWith(start));
  return start && address.length <= maxLength ? address.slice(start.length) : undefined;
}

export const pageOf = (path: string) => pages + path;

export const appIdOf = (path: string) => /^[^/?#]*/.exec(path)?.[0] ?? '';

/** Fills a route's placeholders, or gives nothing if a value is missing. */
export function fillRoute(route: string, valueOf: (name: string) => string | null | undefined) {
  const names = [...route.matchAll(/\{([^{}]*)\}/g)].map(([, name = '']) => name);
  if (!names.every(valueOf)) return undefined;
  return route.replace(/\{([^{}]*)\}/g, (_, name: string) => encodeURIComponent(valueOf(name) ?? ''));
}

function decode(segment: string) {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}

function intentRoute(app: App, name: string | undefined, query: URLSearchParams, id?: string) {
  const intent = app.intents.find((intent) => intent.id === name);
  if (!intent) return undefined;
  const route = fillRoute(intent.route, (name) => (name === 'id' && id) || query.get(name));
  for (const key of [...query.keys()]) {
    if (!intent.params?.includes(key) || intent.route.includes(`{${key}}`)) query.delete(key);
  }
  return route;
}

function routeOf(app: App, segments: string[], query: URLSearchParams) {
  const [first, id, verb, intent] = segments.map(decode);
  const entity = app.entities.find(({ type }) => type === first);
  if (!first) return app.nav[0]?.route;
  if (first === 'route') return `/${segments.slice(1).join('/')}`;
  if (first === 'do') return intentRoute(app, id, query);
  if (!id) return entity?.listRoute;
  if (verb === 'do') return entity && intentRoute(app, intent, query, id);
  return entity?.route && !verb ? fillRoute(entity.route, () => id) : undefined;
}

/** The address on the app's own origin that a reference opens, if its manifest has such a place. */
export function addressOf(app: App, path: string) {
  const [, location = '', search = '', fragment = ''] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(path) ?? [];
  const query = new URLSearchParams(search);
  const route = routeOf(app, location.split('/').slice(1), query);
  const address = route ? URL.parse(route, app.origin) : null;
  if (address?.origin !== app.origin) return undefined;
  query.sort();
  for (const [name, value] of query) address.searchParams.append(name, value);
  address.hash ||= fragment;
  return address.href;
}

/** The path of the reference to one of an app's routes. */
export const routePath = (app: App, route: string) => `${app.id}/route${route}`;
