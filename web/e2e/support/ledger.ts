import type { components } from '../../src/api/schema.gen';
import type { Api } from './api';
import { listen } from './loopback';

type Review = Partial<components['schemas']['Review']>;

/** A business system that answers as it is told and keeps the bytes that it is sent, for what the sample office never does. */
export class Ledger {
  readonly writes: string[] = [];
  /** The status with which writes are answered. An accepted write is echoed. */
  status = 200;
  /** What every read answers. */
  record = '{}';
  lastAuthorization?: string;

  private constructor(private readonly admin: Api) {}

  static async start(admin: Api) {
    const ledger = new Ledger(admin);
    const server = await listen(({ method, headers }, body, response) => {
      ledger.lastAuthorization = headers.authorization;
      response.setHeader('Content-Type', 'application/json');
      if (method === 'GET') return response.end(ledger.record);
      ledger.writes.push(body);
      return response.writeHead(ledger.status).end(ledger.status === 200 ? body : '{"message":"the period is closed"}');
    });
    await admin.post('/admin/connections', {
      code: 'ledger',
      name: 'Ledger',
      adapter: 'http',
      baseUrl: server.url,
      auth: { type: 'none' },
    });
    return Object.assign(ledger, server);
  }

  async publish(
    code: string,
    title: string,
    review: Review,
    schema: object = { properties: { memo: { type: 'string', title: 'Memo' } } },
  ) {
    const template = { method: review.risk === 'read' ? 'GET' : 'POST', path: `/${code}` };
    const definition = { title, template, inputSchema: { type: 'object', ...schema } };
    await this.admin.post('/admin/capabilities', { code, connection: 'ledger', definition });
    await this.admin.post('/admin/reviews', {
      verdicts: [{ code, status: 'published', review: { risk: 'write', scope: { kind: 'all' }, ...review } }],
    });
  }
}
