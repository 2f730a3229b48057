import createClient, { type Client, type MaybeOptionalInit, type MethodResponse } from 'openapi-fetch';
import type { HttpMethod, PathsWithMethod, RequiredKeysOf } from 'openapi-typescript-helpers';
import { isRecord, parseJson, toJson } from './json';
import type { components, paths } from './schema.gen';

export type Schemas = components['schemas'];

/** The server's codes, and one for a reply that never came from it. */
export type ErrorCode = Schemas['Problem']['code'] | 'unreachable';

/** What every failed request rejects with. */
export class ApiError extends Error {
  constructor(
    readonly code: ErrorCode,
    message = '',
    readonly params?: Record<string, string>,
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, code: ErrorCode) => error instanceof ApiError && error.code === code;

type Paths = { [Path in keyof paths as Path extends `/api/v1${infer Rest}` ? Rest : never]: paths[Path] };

type Call<Method extends HttpMethod> = <
  Path extends PathsWithMethod<Paths, Method>,
  Init extends MaybeOptionalInit<Paths[Path], Method>,
>(
  path: Path,
  ...init: RequiredKeysOf<Init> extends never ? [Init?] : [Init]
) => Promise<MethodResponse<Client<Paths>, Method, Path, Init>>;

export const apiUrl = new URL('api/v1', document.baseURI).href;

const client = createClient<Record<string, Record<HttpMethod, object>>>({
  baseUrl: apiUrl,
  bodySerializer: (body: unknown) => toJson(body),
  querySerializer: { array: { style: 'form', explode: false } },
});

// Apps word their consequences in the language that the member has chosen here.
client.use({ onRequest: ({ request }) => request.headers.set('Accept-Language', document.documentElement.lang) });

function problemOf(body: unknown) {
  if (!isRecord(body) || !('code' in body && 'detail' in body)) return new ApiError('unreachable');
  const { code, detail, params, status, traceId } = body as Schemas['Problem'];
  // A refusal explains itself. A failure's cause is in the server's log.
  return new ApiError(code, detail, status >= 500 && traceId ? { ...params, traceId } : params);
}

// Replies are taken as text, because the client's own parsing rounds long numbers.
async function request(method: HttpMethod, path: string, init?: object) {
  const reply = await client.request(method, path, { ...init, parseAs: 'text' }).catch(() => {
    throw new ApiError('unreachable');
  });
  if (!reply.response.ok) throw problemOf(reply.error);
  return reply.data ? parseJson(reply.data) : null;
}

const call = <Method extends HttpMethod>(method: Method) =>
  ((path: string, init?: object) => request(method, path, init)) as Call<Method>;

/** The REST API, by paths below /api/v1. A call resolves to the reply's body, or rejects with an ApiError. */
export const api = {
  get: call('get'),
  post: call('post'),
  put: call('put'),
  patch: call('patch'),
  delete: call('delete'),
};

/** Follows a list's cursors to its end, for a screen that shows or searches all of it. */
export async function allPages<Page extends { items: unknown[]; next?: string }>(
  fetchPage: (paging: { cursor?: string; limit: number }) => Promise<Page>,
) {
  const limit = 500;
  const all = await fetchPage({ limit });
  while (all.next) {
    const page = await fetchPage({ cursor: all.next, limit });
    all.items.push(...page.items);
    all.next = page.next;
  }
  return all;
}
