import { language } from './text.js';

/** @param {string} url @param {object} [body] */
export async function request(url, body) {
  const response = await k3.fetch(url, {
    headers: { Accept: 'application/json', 'Accept-Language': language() },
    ...(body && { method: 'POST', body: JSON.stringify(body) }),
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/**
 * Runs the same command that Countersign does.
 * @param {string} op @param {Values} input @returns {Promise<Result>}
 */
export const dryRun = (op, input) => request(`/api/ops/${op}/dry-run`, { input });

/**
 * @param {string} op @param {Values} input
 * @param {string} [baseVersion] that of the record which the member was looking at
 * @returns {Promise<Result>}
 */
export const execute = (op, input, baseVersion) =>
  request(`/api/ops/${op}/execute`, { input, baseVersion, idempotencyKey: crypto.randomUUID() });

/**
 * The names of the records in a list, by id.
 * @param {string} url
 */
export async function names(url) {
  /** @type {Page<{ id: string, name: string }>} */
  const { items } = await request(url);
  return new Map(items.map(({ id, name }) => [id, name]));
}

export const staffNames = () => names('/staff?limit=200');

/** @param {string} id */
export const refOf = (id) => `k3://crm/account/${encodeURIComponent(id)}`;

/** @param {string} id */
export const pageOf = (id) => `/accounts/${encodeURIComponent(id)}`;

/** @param {string} ref */
export const idOf = (ref) => decodeURIComponent(ref.slice(ref.lastIndexOf('/') + 1));
