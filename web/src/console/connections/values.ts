// A connection, taken apart for its form and put together again.
import type { Schemas } from '../../api/client';
import { isRecord, parseJson, toJson, toText } from '../../api/json';
import { sameOrigin } from '../kit/fields';
import type { Connection } from './queries';

export type Adapter = Schemas['AdapterInfo'];
export type AuthType = Schemas['AuthType'];
type Texts = Partial<Record<string, string>>;

export interface Values {
  code: string;
  name?: string;
  adapter: string;
  baseUrl: string;
  authType: string;
  perMember: boolean;
  /** The auth type's fields, secret or not, and the proxy's password. */
  fields: Texts;
  credential: Partial<Schemas['Credential']>;
  options: Texts;
  roles?: string[];
  external?: boolean;
  timeoutSeconds?: number | null;
  maxConcurrent?: number | null;
  /** One on each line, as in a request. */
  headers: string;
  ca?: string;
  proxy?: string;
  proxyUsername?: string;
}

export const defaultAuthType = ({ authTypes }: Adapter) =>
  (authTypes.find(({ code }) => code === 'bearer') ?? authTypes[0])?.code ?? 'none';

const optionsOf = (connection?: Connection) => (isRecord(connection?.options) ? connection.options : {});

export function valuesOf(connection: Connection | undefined, adapter: Adapter): Values {
  const { type, perMember = false, settings, ...own } = connection?.auth ?? { type: defaultAuthType(adapter) };
  const stored = optionsOf(connection);
  const options = (adapter.options ?? []).filter(({ name }) => name in stored);
  return {
    code: '',
    adapter: adapter.vendor,
    baseUrl: '',
    ...connection,
    authType: type,
    perMember,
    fields: { ...settings, ...own },
    credential: {},
    options: Object.fromEntries(
      options.map(({ name, kind }) => [name, kind === 'json' ? toJson(stored[name], 2) : toText(stored[name])]),
    ),
    headers: Object.entries(connection?.headers ?? {})
      .map(([name, value]) => `${name}: ${value}`)
      .join('\n'),
  };
}

export const isPerMember = ({ holder }: AuthType, values: Values) =>
  holder === 'member' || (holder === 'either' && values.perMember);

/** Whether stored credentials would now be sent somewhere else, and so must be given again. */
export const isRerouted = (connection: Connection, authType: AuthType, values: Values) =>
  !sameOrigin(values.baseUrl, connection.baseUrl) ||
  (values.proxy ?? '').trim() !== (connection.proxy ?? '') ||
  !!authType.fields?.some(
    ({ name, kind }) =>
      kind === 'address' && !sameOrigin(values.fields[name] ?? '', connection.auth.settings?.[name] ?? ''),
  );

const headerLine = /^\s*([\w-]+)\s*[:：]\s*(.*?)\s*$/;
const linesOf = (text: string) => text.split('\n').filter((line) => line.trim());

export const areHeaders = (text: string) => linesOf(text).every((line) => headerLine.test(line));

/** Only the fields of the chosen adapter and auth type are sent. Options that have no field stay as they are. */
export function bodyOf(values: Values, adapter: Adapter, authType: AuthType, connection?: Connection) {
  const given = (secret: boolean): Record<string, string> =>
    Object.fromEntries(
      (authType.fields ?? []).flatMap(({ name, kind }) => {
        const value = values.fields[name];
        return value && (kind === 'secret') === secret ? [[name, value]] : [];
      }),
    );
  const { header, prefix, identityHeader, ...settings } = given(false);
  const { proxyPassword } = values.fields;
  const options = { ...(adapter.vendor === connection?.adapter && optionsOf(connection)) };
  for (const { name, kind } of adapter.options ?? []) {
    const text = values.options[name]?.trim();
    options[name] = text ? (kind === 'json' ? parseJson(text) : text) : undefined;
  }
  const { name, baseUrl, roles, external, ca, proxy, proxyUsername, credential } = values;
  const perMember = isPerMember(authType, values);
  return {
    ...{ name, baseUrl, roles, external, ca, proxy, proxyUsername },
    adapter: adapter.vendor,
    auth: { type: authType.code, perMember, header, prefix, identityHeader, settings },
    secrets: { ...given(true), ...(proxy && proxyUsername && proxyPassword && { proxyPassword }) },
    credential:
      credential.secret && authType.credential && !perMember
        ? { secret: credential.secret, username: authType.credential.length > 1 ? credential.username : undefined }
        : undefined,
    options: Object.values(options).some((value) => value !== undefined) ? options : undefined,
    timeoutSeconds: values.timeoutSeconds ?? undefined,
    maxConcurrent: values.maxConcurrent ?? undefined,
    headers: Object.fromEntries(
      linesOf(values.headers).map((line) => {
        const [, name = '', value = ''] = headerLine.exec(line) ?? [];
        return [name, value];
      }),
    ),
  } satisfies Schemas['ConnectionInput'];
}
