import { type APIRequestContext, expect } from '@playwright/test';

/** The REST API, with the cookies of one request context. A call that is refused fails the test. */
export class Api {
  constructor(private readonly context: APIRequestContext) {}

  async send<Reply = unknown>(method: string, path: string, data?: unknown, token?: string) {
    const headers = { 'Content-Type': 'application/json', ...(token && { Authorization: `Bearer ${token}` }) };
    const response = await this.context.fetch(`api/v1${path}`, { method, data, headers });
    const body = await response.text();
    expect(response.ok(), `${method} ${path}: ${body}`).toBe(true);
    return JSON.parse(body || 'null') as Reply;
  }

  get<Reply = unknown>(path: string) {
    return this.send<Reply>('GET', path);
  }

  post<Reply = unknown>(path: string, data?: unknown) {
    return this.send<Reply>('POST', path, data);
  }

  /** Signs in as one of the demo's members: zhangwei, lina or admin. */
  async signIn(login: string) {
    await this.post('/demo/sessions', { login });
  }

  /** Proposes a write, and returns the address of its page. */
  async propose(capability: string, input: object, token?: string) {
    const reply = await this.send<{ proposal: { url: string } }>(
      'POST',
      `/capabilities/${capability}/call`,
      { arguments: input },
      token,
    );
    return reply.proposal.url;
  }
}

/** The API's path for the proposal that a link leads to, under any base path. */
export const proposalPath = (link: string) => `/proposals/${link.slice(link.lastIndexOf('/') + 1)}`;
