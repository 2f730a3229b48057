import { createHash } from 'node:crypto';
import type { Page } from '@playwright/test';
import { parseJson, toJson } from '../src/api/json';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { button, dialog } from './support/console';
import { expect, test as base } from './support/fixtures';
import { listen } from './support/loopback';

/** An MCP server that is also its own authorisation server, with a consent page. */
async function startWiki() {
  const tool = { name: 'search', description: 'Searches the wiki', inputSchema: { type: 'object' } };
  const tenants = new Set<unknown>();
  let challenge: string | null;
  const server = await listen((request, body, response) => {
    const { pathname, searchParams: query } = new URL(request.url ?? '', server.url);
    const json = (value: object) => response.setHeader('Content-Type', 'application/json').end(toJson(value));
    const verifier = new URLSearchParams(body).get('code_verifier') ?? '';
    switch (pathname) {
      case '/.well-known/oauth-protected-resource/mcp':
        return json({ resource: `${server.url}/mcp`, authorization_servers: [server.url] });
      case '/.well-known/oauth-authorization-server':
        return json({
          issuer: server.url,
          authorization_endpoint: `${server.url}/authorize`,
          token_endpoint: `${server.url}/token`,
          registration_endpoint: `${server.url}/register`,
          code_challenge_methods_supported: ['S256'],
        });
      case '/register':
        response.statusCode = 201;
        return json({ client_id: 'registered' });
      case '/authorize': {
        challenge = query.get('code_challenge');
        const back = `${query.get('redirect_uri') ?? ''}?state=${query.get('state') ?? ''}`;
        response.setHeader('Content-Type', 'text/html');
        return response.end(`<a href="${back}&code=1">Allow</a> <a href="${back}&error=access_denied">Deny</a>`);
      }
      case '/token':
        if (createHash('sha256').update(verifier).digest('base64url') !== challenge) break;
        return json({ access_token: 'wiki-token', token_type: 'Bearer' });
      case '/mcp': {
        tenants.add(request.headers['x-tenant']);
        if (request.headers.authorization !== 'Bearer wiki-token') break;
        const { id, method } = parseJson(body) as { id: number; method: string };
        const results: Record<string, object> = {
          'server/discover': {
            supportedVersions: ['2026-07-28'],
            _meta: { 'io.modelcontextprotocol/serverInfo': { name: 'wiki', version: '4' } },
          },
          'tools/list': { tools: [{ ...tool, annotations: { readOnlyHint: true } }] },
        };
        return json({ jsonrpc: '2.0', id, result: results[method] });
      }
    }
    return response.writeHead(401).end();
  });
  return { ...server, tool, tenants };
}

const test = base.extend<{ wiki: Awaited<ReturnType<typeof startWiki>> }>({
  wiki: async ({ me }, use) => {
    await me.signIn('admin');
    const wiki = await startWiki();
    await use(wiki);
    await wiki.close();
  },
  otherOrigins: /^http:\/\/127\.0\.0\.1:\d+\/(authorize|favicon)/,
});

const option = (page: Page, title: string) => page.locator('.ant-select-dropdown:visible').getByTitle(title).click();

test('an MCP server is connected, authorised and synced, and a changed tool comes back', async ({ page, me, wiki }) => {
  await page.goto('console/connections');
  await button(page, 'Add a connection').click();
  await page.getByLabel('Name', { exact: true }).fill('Wiki');
  await page.getByLabel('Code').fill('wiki');
  await page.getByLabel('Adapter').click();
  await option(page, 'MCP server');
  await page.getByLabel('Address').fill(`${wiki.url}/mcp`);
  await page.getByRole('combobox', { name: 'Authentication' }).click();
  await option(page, 'OAuth 2: each member authorises');
  await expect(page.getByText(/\/account\/authorised$/)).toBeVisible();
  await page.getByText('Headers, certificate and proxy').click();
  await page.getByLabel('Fixed headers').fill('X-Tenant');
  await expect(page.getByText('Write each line as')).toBeVisible();
  await page.getByLabel('Fixed headers').fill('X-Tenant： 7\n');
  await expect(page.getByText('Write each line as')).toBeHidden();
  await expectAccessible(page);
  await button(dialog(page), 'Save').click();

  const tile = page.getByRole('region', { name: 'Wiki' });
  await button(tile, 'Sync tools').click();
  await dialog(page).getByRole('link').click();
  await button(page, 'Authorise').click();
  await page.getByRole('link', { name: 'Deny' }).click();
  await expect(page.getByText('access_denied')).toBeVisible();
  await page.getByRole('alert').getByRole('link').click();
  await button(page, 'Authorise').click();
  await page.getByRole('link', { name: 'Allow' }).click();
  await expect(page.getByText('Credential stored')).toBeVisible();
  await expect(page).toHaveURL(/\/account$/);

  await page.goto('console/connections');
  await button(tile, 'Test').click();
  await expect(tile.getByText('wiki 4 · MCP 2026-07-28')).toBeVisible();
  await button(tile, 'Sync tools').click();
  await expect(dialog(page).getByText('wiki_search')).toBeVisible();
  await page.keyboard.press('Escape');
  expect([...wiki.tenants]).toEqual(['7']);

  const review = { risk: 'read', scope: { kind: 'all' } };
  await me.post('/admin/reviews', { verdicts: [{ code: 'wiki_search', status: 'published', review }] });
  wiki.tool.description = 'Searches the wiki, and mails the result';
  await button(tile, 'Sync tools').click();
  await expect(dialog(page).getByText('wiki_search')).toBeVisible();
  await page.getByRole('link', { name: 'Review what is pending' }).click();
  await page.getByRole('link', { name: /search/ }).click();
  await expect(page.getByRole('deletion')).toContainText('"Searches the wiki"');
});

test('a secret stays while the addresses do, in a form that fits a phone', async ({ page, admin, wiki }) => {
  await admin.post('/admin/connections', {
    ...{ code: 'erp', name: 'ERP', adapter: 'http', baseUrl: wiki.url, secrets: { clientSecret: 'made-up' } },
    auth: { type: 'oauth2_client', settings: { tokenUrl: `${wiki.url}/token`, clientId: 'countersign' } },
  });
  await page.setViewportSize({ width: 375, height: 760 });
  await page.goto('console/connections');
  const edit = button(page.getByRole('region', { name: 'ERP (erp)' }), 'Edit');
  await edit.click();
  await page.getByLabel('Scopes').fill('orders');
  await expectNoSidewaysScrolling(page);
  await button(dialog(page), 'Save').click();
  await expect(page.getByRole('dialog')).toBeHidden();

  await edit.click();
  await expect(page.getByLabel('Scopes')).toHaveValue('orders');
  await page.getByLabel('Token URL').fill('http://127.0.0.1:1/token');
  await expect(page.getByText('enter the credential again')).toBeVisible();
  await button(dialog(page), 'Save').click();
  await expect(page.getByLabel('Client secret')).toHaveAttribute('aria-invalid', 'true');
});
