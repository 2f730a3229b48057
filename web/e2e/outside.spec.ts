import { spawn } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Client, type OAuthClientProvider, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Page } from '@playwright/test';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';
import { listen } from './support/loopback';

// The browser goes to each client's own address to hand it the code.
test.use({
  otherOrigins: ({ product }, use) => use(new RegExp(`^(?!${product.url})http://(127\\.0\\.0\\.1|localhost):`)),
});

const phone = '13800138001';

async function signInAndAllow(page: Page, address: string, client: string) {
  await page.goto(address);
  await page.getByRole('button', { name: '张伟' }).click();
  await expect(page.getByRole('heading', { name: client })).toBeVisible();
  await expectAccessible(page);
  await page.screenshot({ path: test.info().outputPath('consent.png') });
  await page.getByRole('button', { name: 'Allow' }).click();
}

async function confirmOnAPhone(page: Page, link: string, client: string) {
  await page.setViewportSize({ width: 375, height: 720 });
  await page.goto(link);
  await expect(page.getByRole('article')).toContainText(client);
  await expect(page.getByRole('navigation')).toBeHidden();
  await expectNoSidewaysScrolling(page);
  await page.screenshot({ path: test.info().outputPath('decide.png') });
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('Countersigned')).toBeVisible();
}

/** Connects the official TypeScript client by OAuth, as a desktop program would. */
async function connect(page: Page, url: URL, client: Client) {
  let answer = new URLSearchParams();
  const callback = await listen((request, _, response) => {
    if (request.url?.startsWith('/back')) answer = new URL(request.url, 'http://callback').searchParams;
    response.end('Connected.');
  });
  const kept: {
    client?: Parameters<NonNullable<OAuthClientProvider['saveClientInformation']>>[0];
    tokens?: Parameters<OAuthClientProvider['saveTokens']>[0];
    verifier?: string;
    address?: URL;
  } = {};
  const authProvider: OAuthClientProvider = {
    redirectUrl: `${callback.url}/back`,
    clientMetadata: { client_name: 'TypeScript agent', redirect_uris: [`${callback.url}/back`] },
    clientInformation: () => kept.client,
    saveClientInformation: (given) => void (kept.client = given),
    tokens: () => kept.tokens,
    saveTokens: (given) => void (kept.tokens = given),
    codeVerifier: () => kept.verifier ?? '',
    saveCodeVerifier: (given) => void (kept.verifier = given),
    redirectToAuthorization: (given) => void (kept.address = given),
  };
  const first = new StreamableHTTPClientTransport(url, { authProvider });
  await expect(new Client({ name: 'first', version: '1' }).connect(first)).rejects.toThrow('Unauthorized');
  await signInAndAllow(page, String(kept.address), 'TypeScript agent');
  await expect(page.getByText('Connected.', { exact: true })).toBeVisible();
  await first.finishAuth(answer);
  await callback.close();
  await client.connect(new StreamableHTTPClientTransport(url, { authProvider }));
  const call = async (name: string, input: Record<string, unknown>) => {
    const [content] = (await client.callTool({ name, arguments: input })).content;
    return content?.type === 'text' ? content.text : '';
  };
  return { call, kept };
}

test('the TypeScript client signs in, reads, proposes, and is revoked', async ({ page, product, request, me }) => {
  const client = new Client({ name: 'test', version: '1' });
  const { call, kept } = await connect(page, new URL('mcp', product.url), client);
  expect((await client.listTools()).tools.map(({ name }) => name)).toContain('crm_updateAccount');
  const read = await call('crm_get_account', { id: 'c1' });
  expect([read.includes('云栖茶业'), read.includes(phone)]).toEqual([true, false]);
  const { proposal } = JSON.parse(await call('crm_updateAccount', { id: 'c1', city: 'Suzhou' })) as {
    proposal: { id: string; url: string };
  };
  await confirmOnAPhone(page, proposal.url, 'TypeScript agent');

  // A secret that no longer works makes the client use its refresh token.
  const { access_token: token = '', refresh_token: spent } = kept.tokens ?? {};
  expect((await request.get('api/v1/me', { headers: { Authorization: `Bearer ${token}` } })).status()).toBe(401);
  if (kept.tokens) kept.tokens.access_token = 'cst_expired';
  expect(await call('countersign_proposal_status', { id: proposal.id })).toContain('"state":"applied"');
  expect(kept.tokens?.refresh_token).not.toBe(spent);

  await page.goto('connected');
  const agents = page.getByRole('region', { name: 'Agents' });
  await expect(agents).toContainText(/TypeScript agent.*Last used/);
  await page.getByRole('tab', { name: 'mcp.json' }).click();
  await expect(page.getByRole('tabpanel')).toContainText(`"url": "${product.url}mcp"`);
  await expectNoSidewaysScrolling(page);
  await page.setViewportSize({ width: 1280, height: 1000 });
  await expectAccessible(page);
  await page.screenshot({ path: test.info().outputPath('connected.png') });
  await agents.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await expect(agents).toContainText('No agent is connected.');
  await expect(client.listTools()).rejects.toThrow();

  await me.signIn('admin');
  await page.goto(proposal.url);
  await expect(page.getByRole('alert')).toContainText('not yours to see');
  await expect(page.getByText('Suzhou')).toBeHidden();
});

test.describe('below a path', () => {
  test.use({ basePath: '/assistant' });

  test('a client that opens links gets the outcome from the one call', async ({ page, product }) => {
    const client = new Client(
      { name: 'test', version: '1' },
      { capabilities: { elicitation: { url: {} } }, versionNegotiation: { mode: 'auto' } },
    );
    client.setRequestHandler('elicitation/create', async ({ params }) => {
      await confirmOnAPhone(page, params.mode === 'url' ? params.url : '', 'TypeScript agent');
      return { action: 'accept' };
    });
    const { call } = await connect(page, new URL('mcp?agent=sales', product.url), client);
    expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('office_list_todos');
    expect(await call('crm_updateAccount', { id: 'c1', city: 'Suzhou' })).toContain('"state":"applied"');
    await client.close();
  });
});

test('the Python client signs in, reads, proposes, and sees the outcome', async ({ page, product }) => {
  const python = process.env.COUNTERSIGN_PYTHON;
  test.skip(!python, 'COUNTERSIGN_PYTHON names no Python that has the mcp package');
  const script = join(import.meta.dirname, 'support/outside_agent.py');
  const agent = spawn(python ?? '', [script, `${product.url}mcp?agent=sales`], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const lines = createInterface(agent.stdout)[Symbol.asyncIterator]();
  const next = async (name: string) =>
    (JSON.parse(String((await lines.next()).value)) as Record<string, unknown>)[name];
  try {
    await signInAndAllow(page, String(await next('open')), 'Python agent');
    expect(await next('tools')).toContain('crm_updateAccount');
    const read = JSON.stringify(await next('read'));
    expect([read.includes('云栖茶业'), read.includes(phone)]).toEqual([true, false]);
    await confirmOnAPhone(page, String(await next('link')), 'Python agent');
    expect(await next('state')).toBe('applied');
  } finally {
    agent.kill();
  }
});
