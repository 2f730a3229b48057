import type { Page } from '@playwright/test';
import type { components } from '../src/api/schema.gen';
import type { Api } from './support/api';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { button, pick } from './support/console';
import { test as base, expect } from './support/fixtures';
import { listen } from './support/loopback';

const text = { type: 'string' };
const supplier = { type: 'object', required: ['name', 'phone'], properties: { name: text, city: text, phone: text } };
const json = (schema: object) => ({ content: { 'application/json': { schema } } });
const list = {
  operationId: 'list',
  summary: 'List suppliers',
  parameters: ['pageNo', 'pageSize'].map((name) => ({ name, in: 'query', schema: { type: 'integer' } })),
  responses: { 200: json({ properties: { total: { type: 'integer' }, rows: { items: supplier } } }) },
};
const one = {
  get: {
    operationId: 'get',
    summary: 'Get a supplier',
    responses: { 200: { headers: { ETag: {} }, ...json(supplier) } },
  },
  put: {
    operationId: 'put',
    summary: 'Change a supplier',
    parameters: [{ name: 'If-Match', in: 'header' }],
    requestBody: json(supplier),
  },
};
const describing = (paths: object) => JSON.stringify({ openapi: '3.0.3', info: { title: 'Suppliers' }, paths });

/** A system that replaces its one record whole, unless If-Match says otherwise. */
async function startSuppliers(admin: Api) {
  const system = { record: { name: 'Birch Timber', city: 'Leeds', phone: '555-0101' }, version: 1 };
  const server = await listen(({ method, url = '', headers }, body, response) => {
    response.setHeader('Content-Type', 'application/json');
    if (url.startsWith('/suppliers?')) return response.end(JSON.stringify({ total: 1, rows: [system.record] }));
    if (method === 'PUT' && headers['if-match'] !== `"${system.version}"`) return response.writeHead(412).end();
    if (method === 'PUT') Object.assign(system, { record: JSON.parse(body) as object, version: system.version + 1 });
    return response.setHeader('ETag', `"${system.version}"`).end(JSON.stringify(system.record));
  });
  await admin.signIn('admin');
  await admin.post('/admin/connections', {
    code: 'srm',
    name: 'SRM',
    adapter: 'http',
    baseUrl: server.url,
    auth: { type: 'none' },
  });
  await admin.post('/admin/connections/srm/import', {
    document: describing({ '/suppliers': { get: list }, '/suppliers/{id}': one }),
  });
  await admin.post('/admin/reviews', {
    verdicts: [
      { code: 'srm_get', status: 'published', review: { risk: 'read', scope: { kind: 'all' }, redact: ['phone'] } },
    ],
  });
  return Object.assign(system, server);
}

const test = base.extend<{ system: Awaited<ReturnType<typeof startSuppliers>> }>({
  system: async ({ me }, use) => {
    const system = await startSuppliers(me);
    await use(system);
    await system.close();
  },
});

const statement = (page: Page) => page.getByRole('region', { name: 'What this guarantees' });

test('a reviewer sees what a write guarantees, and its member can then undo it', async ({ page, me, system }) => {
  await page.goto('console/capabilities/srm_put');
  const gaps = statement(page).locator('[data-mark=gap]');
  await expect(gaps).toHaveText([/only what will be sent/, /replaces the whole record/, /until a person checks/]);
  await button(page, 'Take the suggestions').click();
  await expect(gaps).toHaveText([/until a person checks/]);
  await expect(statement(page)).toContainText('carries the record’s version in If-Match');

  // Without the condition the race is back, and the statement says so.
  const conditional = page.getByLabel('Conditional write', { exact: true });
  const choose = async (option: string) => {
    await conditional.click();
    await page.locator('.ant-select-dropdown:visible').getByTitle(option).click();
  };
  await choose('None');
  await expect(gaps.first()).toContainText('between the last read and the write');
  await choose('In a header');
  await expect(gaps).toHaveCount(1);
  await expect(page.locator('.ant-select-dropdown:visible')).toHaveCount(0);
  await expectAccessible(page);
  await page.getByRole('radiogroup', { name: 'Impact' }).getByText('Low').click();
  await button(page, 'Publish').click();
  await expect(page.getByText('Members can call it.')).toBeVisible();

  const change = async (city: string) => {
    await page.goto(await me.propose('srm_put', { id: '1', city }));
    await button(page, 'Confirm').click();
    await expect(page.getByText('Countersigned')).toBeVisible();
    expect(system.record).toEqual({ name: 'Birch Timber', city, phone: '555-0101' });
  };
  await change('York');
  await button(page, 'Undo…').click();
  await expect(page.getByText('This undoes an earlier change.')).toBeVisible();
  await expect(page.getByRole('article')).toContainText(/York.*Leeds/);
  expect(system.record.city).toBe('York');
  await button(page, 'Confirm').click();
  await expect(page.getByText('Countersigned')).toBeVisible();
  expect(system.record).toEqual({ name: 'Birch Timber', city: 'Leeds', phone: '555-0101' });
  await page.goBack();
  await expect(page.getByText('This has been undone.')).toBeVisible();

  await change('Hull');
  system.version++;
  await button(page, 'Undo…').click();
  await expect(page.getByText('Stale', { exact: true })).toBeVisible();
  await expect(button(page, 'Confirm')).toHaveCount(0);
  expect(system.record.city).toBe('Hull');
});

test('a list is paged and labelled, and returns to review when it leaves its document', async ({
  page,
  me,
  system,
}) => {
  await page.goto('console/capabilities/srm_list');
  await button(page, 'Take the suggestions').click();
  await expect(statement(page)).toContainText('told when there are more pages');
  await button(page, 'Add a field').click();
  await page.keyboard.type('name');
  await page.getByLabel('Label 1').fill('供应商');
  await pick(page.getByLabel('Redacted fields'), 'phone');

  await button(page, 'Publish').click();
  await expect(page.getByText('Members can call it.')).toBeVisible();
  expect(await me.post('/capabilities/srm_list/call', {})).toEqual({
    result: { total: 1, list: [{ 供应商: system.record.name }] },
  });

  await page.goto('console/connections');
  await button(page.getByRole('region', { name: 'SRM' }), 'Import').click();
  const buffer = Buffer.from(describing({ '/suppliers/{id}': one }));
  await page.getByLabel('Choose a file').setInputFiles({ name: 'srm.json', mimeType: 'application/json', buffer });
  await expect(page.getByRole('list', { name: 'No longer offered' })).toHaveText('srm_list');
  await page.getByLabel('The connection has other documents too').check();
  await expect(button(page, 'Nothing to import')).toBeVisible();
  await page.getByLabel('The connection has other documents too').uncheck();
  await button(page, 'Import 1 operation').click();
  await button(page, 'Review them').click();
  await page
    .getByRole('row', { name: /No longer offered/ })
    .getByRole('link')
    .click();
  await expect(page.getByText('no longer offers this operation')).toBeVisible();
});

test.describe('on a phone, in Chinese', () => {
  test.use({ locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 360, height: 740 } });

  test('the safeguards fit, and an undo can take its id from the receipt', async ({ page, me, system }) => {
    await page.goto('console/capabilities/srm_put');
    await button(page, '采用建议').click();
    const undo = page.getByRole('region', { name: '撤销' });
    await undo.getByText('另一项写入').click();
    await pick(undo.getByLabel('写入能力'), 'Change a supplier');
    await undo.getByLabel('该写入的参数 id', { exact: true }).click();
    await page.getByTitle('取自回执').click();
    await undo.getByLabel('该写入的参数 id：路径').fill('id');
    await expectNoSidewaysScrolling(page);
    await button(page, '发布').click();
    await expect(page.getByText('成员可以调用。')).toBeVisible();
    const { review } = await me.get<components['schemas']['CapabilityDetail']>('/admin/capabilities/srm_put');
    expect(review.undo).toMatchObject({ write: 'srm_put', arguments: { id: { from: 'result.id' } } });
    expect(system.version).toBe(1);
  });
});
