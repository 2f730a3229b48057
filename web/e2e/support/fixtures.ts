import { test as base, expect } from '@playwright/test';
import { Api } from './api';
import { Ledger } from './ledger';
import { startModel } from './model';
import { Product } from './product';

interface Fixtures {
  /** Options: what to run, and below which path. */
  command: 'demo' | 'serve';
  basePath: string;
  /** Option: two run on PostgreSQL behind nginx, and `killed` kills one of those once a page has loaded. */
  nodes: 'one' | 'two' | 'killed';
  /** Option: the addresses beside the product's own that a page may go to. */
  otherOrigins: RegExp | undefined;
  /** Each test has an installation of its own. Addresses are relative to it: `page.goto('inbox')`. */
  product: Product;
  /** The API with the page's own cookies: `await me.signIn('zhangwei')` signs the page in. */
  me: Api;
  /** The API as the demo's administrator, apart from the page. */
  admin: Api;
  /** A scripted model, set up as the installation's own. */
  model: Awaited<ReturnType<typeof startModel>>;
  ledger: Awaited<ReturnType<typeof Ledger.start>>;
  /** Fails any test in which a page throws, logs an error, breaks its content policy or asks another origin. */
  watchful: undefined;
  nodeKiller: undefined;
}

export const test = base.extend<Fixtures>({
  command: ['demo', { option: true }],
  basePath: ['', { option: true }],
  nodes: [(process.env.COUNTERSIGN_TEST_NODES ?? 'one') as Fixtures['nodes'], { option: true }],
  otherOrigins: [undefined, { option: true }],
  product: async ({ command, basePath, nodes }, use) => {
    const product = new Product();
    try {
      await (nodes === 'one' ? product.start(command, basePath) : product.startTwoNodes(command));
      await use(product);
    } finally {
      await product.remove();
    }
  },
  baseURL: ({ product }, use) => use(product.url),
  me: ({ context }, use) => use(new Api(context.request)),
  admin: async ({ request }, use) => {
    const admin = new Api(request);
    await admin.signIn('admin');
    await use(admin);
  },
  model: async ({ admin }, use) => {
    const model = await startModel();
    await admin.post('/admin/models', {
      code: 'scripted',
      protocol: 'openai',
      baseUrl: `${model.url}/v1`,
      model: 'scripted',
    });
    await use(model);
    await model.close();
  },
  ledger: async ({ admin }, use) => {
    const ledger = await Ledger.start(admin);
    await use(ledger);
    await ledger.close();
  },
  nodeKiller: [
    async ({ context, product, nodes }, use) => {
      if (nodes === 'killed') context.once('page', (page) => page.once('load', () => void product.nodes[1]?.kill()));
      await use(undefined);
    },
    { auto: true },
  ],
  watchful: [
    async ({ context, product, otherOrigins }, use) => {
      const faults: string[] = [];
      context.on('weberror', (error) => faults.push(String(error.error().stack)));
      context.on('console', (message) => {
        // Chromium logs each refusal by the API, which the page is there to handle.
        const refusal =
          message.text().startsWith('Failed to load resource') && message.location().url.includes('/api/v1/');
        if (message.type() === 'error' && !refusal && !otherOrigins?.test(message.location().url))
          faults.push(message.text());
      });
      context.on('request', (request) => {
        // Apps in the panel have origins of their own.
        const ofApp = new URL(request.url()).hostname.endsWith('.localhost') && request.frame().parentFrame();
        if (!request.url().startsWith(product.url) && !ofApp && !otherOrigins?.test(request.url()))
          faults.push(`asked for ${request.url()}`);
      });
      await use(undefined);
      expect(faults).toEqual([]);
    },
    { auto: true },
  ],
});

export { expect };
