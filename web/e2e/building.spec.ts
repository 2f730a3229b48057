import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from '@playwright/test';
import { messages, say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { button, dialog, pick } from './support/console';
import { test as base, expect } from './support/fixtures';
import { listen } from './support/loopback';

const operation = (operationId: string, summary: string) => ({
  operationId,
  summary,
  responses: { 200: { description: 'Done' } },
});
const description = JSON.stringify({
  openapi: '3.0.3',
  info: { title: 'Purchasing', version: '1' },
  paths: {
    '/orders': { get: operation('listOrders', 'List purchase orders') },
    '/suppliers': { get: operation('listSuppliers', 'List suppliers') },
    '/requests': { post: operation('createRequest', 'File a purchase request') },
  },
});

const test = base.extend<{ erp: { url: string; calls: string[] } }>({
  erp: async ({ me }, use) => {
    await me.signIn('admin');
    const calls: string[] = [];
    const server = await listen(({ url = '' }, _, response) => {
      response.setHeader('Content-Type', 'application/json');
      if (url === '/openapi.json') return response.end(description);
      calls.push(url);
      return response.end('{"list":[{"order":"PO-7","supplier":"Harbour Steel"}]}');
    });
    await use({ url: server.url, calls });
    await server.close();
  },
});

const open = (page: Page, name: string) =>
  page.getByRole('navigation').getByRole('link', { name, exact: true }).click();
const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });

async function save(page: Page) {
  await button(page, 'Save').click();
  await expect(page.getByText('Unsaved changes')).toBeHidden();
}

test('a purchasing assistant is built from nothing, and only its role can see or reach it', async ({
  page,
  me,
  erp,
  model,
}) => {
  await page.goto('console/connections');
  await button(page, 'Add a connection').click();
  await page.getByLabel('Name', { exact: true }).fill('ERP');
  await page.getByLabel('Code').fill('erp');
  await page.getByLabel('Address').fill(erp.url);
  await page.getByLabel('Token').fill('s3cret-token');
  await page.keyboard.press('Enter');
  await button(page.getByRole('region', { name: 'ERP' }), 'Import').click();
  await page.getByLabel('Or give its address').fill(`${erp.url}/openapi.json`);
  await page.keyboard.press('Enter');
  await button(page, 'Import 3 operations').click();
  await button(page, 'Review them').click();
  await page.getByLabel('Select this page').check();
  await button(page, 'Publish').click();
  await button(dialog(page), 'Publish').click();
  await expect(page.getByRole('dialog')).toBeHidden();

  await open(page, 'Skills');
  await button(page, 'New skill').click();
  await page.getByLabel('Name', { exact: true }).fill('Purchase orders');
  await page.getByLabel('When to use it').fill('Questions about orders');
  await page.getByLabel('Add a capability').fill('where are my purchased orders?');
  await page.locator('.ant-select-item-option', { hasText: 'List purchase orders' }).click();
  await page.getByRole('textbox', { name: 'Instructions' }).fill('Name the supplier of each order.');
  await save(page);
  await expect(page.getByText('Usable', { exact: true })).toBeVisible();

  // The model names a capability that it was not shown, which is dropped.
  const draft = { name: 'Purchasing', prompt: 'You help buyers.', skills: ['purchase-orders'] };
  model.will({
    calls: [['recommend', { ...draft, capabilities: ['erp_list_suppliers', 'erp_create_request', 'made_up'] }]],
  });
  await open(page, 'Agents');
  await button(page, 'New agent').click();
  await page
    .getByRole('textbox', { name: 'Describe it in a sentence' })
    .fill('Look up orders and suppliers, and file requests');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('list', { name: 'Chosen capabilities' }).getByRole('link')).toHaveText([
    'File a purchase request',
    'List suppliers',
  ]);
  await pick(page.getByLabel('Roles'), 'sales');
  await page.keyboard.press('Escape');
  await expectAccessible(page);
  await save(page);
  await expect(page.getByRole('heading', { name: 'Purchasing', level: 1 })).toBeVisible();

  await me.signIn('zhangwei');
  await page.goto('');
  await page.getByLabel('Agent').click();
  await page.getByTitle('Purchasing').click();
  model.will({ calls: [['erp_list_orders', {}]] }, { text: 'PO-7 is with Harbour Steel [1].' });
  await say(page, 'Where are my orders?');
  await expect(messages(page)).toContainText('PO-7 is with Harbour Steel');
  expect(model.requests.at(-1)?.messages[0]?.content).toMatch(/You help buyers\.[^]*Name the supplier of each order\./);
  expect(JSON.stringify(model.requests.at(-1))).not.toContain('office_list_todos');

  await me.signIn('lina');
  await page.goto('');
  await button(page, 'Run a capability').click();
  await expect(dialog(page)).toContainText('to-dos');
  await expect(page.getByText(/Purchasing|purchase|List suppliers/)).toHaveCount(0);
  for (const [path, data, code] of [
    ['conversations', { agent: 'purchasing' }, 'agent_unavailable'],
    ['capabilities/erp_list_orders/call', {}, 'role_required'],
    ['capabilities/erp_create_request/call', {}, 'role_required'],
  ] as const)
    expect(await (await page.request.post(`api/v1/${path}`, { data })).json()).toMatchObject({ code });
  expect(erp.calls).toEqual(['/orders']);

  await me.signIn('admin');
  await page.goto('console/skills/purchase-orders');
  await button(page, 'Take out List purchase orders').click();
  await button(page, 'Save').click();
  await expect(dialog(page)).toContainText(/Open these capabilities to everyone\?.*erp_list_orders/);
  expect(await me.get('/admin/capabilities/erp_list_orders')).toMatchObject({ agentRoles: ['sales'] });
  await button(dialog(page), 'Open them').click();
  await expect(button(page, 'Revision 2')).toBeVisible();
});

test('a folder is imported into an agent, changed, rolled back and exported as it came', async ({ page, me }, info) => {
  const markdown =
    '---\nname: 比价\ncode: tenders\ndescription: Use when: quotes are compared\ncapabilities: office_list_payments, erp_quotes\nlicense: MIT\n---\nAsk for three quotes.\nSee references/rules.md.\n';
  const folder = info.outputPath('tenders');
  for (const [path, content] of Object.entries({
    'SKILL.md': markdown,
    'references/rules.md': '三家比价',
    'scripts/sum.py': 'print(1)',
  })) {
    mkdirSync(join(folder, path, '..'), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  await me.signIn('admin');
  await page.goto('console/skills');
  await button(page, 'Import').click();
  await page.getByLabel('Choose a folder').setInputFiles(folder);
  await expect(dialog(page)).toContainText(/until these are published: erp_quotes.*never run.*line 4/);
  await pick(page.getByLabel('Add it to an agent'), 'Office');
  await button(dialog(page), 'Import').click();
  await expect(page.getByRole('link', { name: 'Office assistant' })).toBeVisible();
  await expect(page.getByRole('listitem').filter({ hasText: 'erp_quotes' })).toContainText('Does not exist');

  await button(page, 'Take out erp_quotes').click();
  await page.getByRole('textbox', { name: 'Instructions' }).fill('Ask for two quotes.\nSee references/rules.md.');
  await save(page);
  await expect(page.getByText('Usable', { exact: true })).toBeVisible();
  await expectAccessible(page);
  await page.setViewportSize({ width: 375, height: 740 });
  await expectNoSidewaysScrolling(page);
  await button(page, 'Revision 1').click();
  await page.getByText('What rolling back changes').click();
  await expect(dialog(page).locator('del')).toHaveText(['capabilities: office_list_payments', 'Ask for two quotes.']);
  await button(page, 'Roll back to this').click();
  await expect(button(page, 'Revision 3')).toBeVisible();

  const exported = async (name: string) => {
    const download = page.waitForEvent('download');
    await page.getByRole('link', { name }).click();
    return readFileSync(await (await download).path());
  };
  expect((await exported('Export SKILL.md')).toString()).toBe(markdown);
  const buffer = await exported('Export zip');
  await page.goto('console/skills');
  await button(page, 'Import').click();
  await page
    .getByLabel('Choose a SKILL.md or a zip')
    .setInputFiles({ name: 'tenders.zip', mimeType: 'application/zip', buffer });
  await button(page, 'Import and replace').click();
  await expect(section(page, 'Forms and files')).toContainText('references/rules.md');
  await expect(section(page, 'History').getByRole('listitem')).toHaveCount(3); // nothing differed
});

test('without a model search recommends, and embeddings are set up beside the models', async ({ page, me }) => {
  const endpoint = await listen((_, body, response) => {
    const { input } = JSON.parse(body) as { input: string[] };
    return response.end(
      JSON.stringify({ data: input.map((text) => ({ embedding: [1, Number(/receivable|debtors/i.test(text))] })) }),
    );
  });
  await me.signIn('admin');
  await page.goto('console/capabilities/office_list_todos');
  await page.getByLabel('Example questions').fill('Anything on my plate?\n');
  await button(page, 'Save and publish').click();
  await expect(page.getByText('Members can call it.')).toBeVisible();
  await page.goto('console/models');
  await button(page, 'Set up embeddings').click();
  await dialog(page).getByLabel('Address').fill(`${endpoint.url}/v1`);
  await dialog(page).getByLabel('Model').fill('scripted');
  await page.keyboard.press('Enter');
  await expect(section(page, 'Embeddings')).toContainText(/([1-9]\d*) of \1 capabilities embedded/);

  await page.goto('console/new-agent');
  await page.getByRole('textbox', { name: 'Describe it in a sentence' }).fill('Receivables helper: chase debtors');
  await button(page, 'Recommend').click();
  await expect(page.getByText('Recommended by search.')).toBeVisible();
  await expect(page.getByLabel('Code')).toHaveValue('receivables-helper');
  await expect(section(page, 'Skills')).toContainText('Chase overdue invoices');
  await endpoint.close();
  expect(await me.get('/capabilities?q=plate')).toMatchObject({ items: [{ code: 'office_list_todos' }] });
});
