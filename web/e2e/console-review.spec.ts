import type { components } from '../src/api/schema.gen';
import type { Api } from './support/api';
import { button, crmDocument, dialog, pick, startCrm } from './support/console';
import { test as base, expect } from './support/fixtures';

type Schemas = components['schemas'];

const test = base.extend<{ crm: Awaited<ReturnType<typeof startCrm>> }>({
  crm: async ({ me }, use) => {
    await me.signIn('admin');
    const crm = await startCrm();
    await use(crm);
    await crm.close();
  },
});

async function connect(admin: Api, baseUrl: string) {
  await admin.post('/admin/connections', {
    code: 'book',
    name: 'Customer book',
    adapter: 'http',
    baseUrl,
    auth: { type: 'none' },
  });
  await admin.post('/admin/connections/book/import', { document: crmDocument() });
}

const stored = (admin: Api, code: string) => admin.get<Schemas['CapabilityDetail']>(`/admin/capabilities/${code}`);
const publish = (admin: Api, code: string) =>
  admin.post('/admin/reviews', { verdicts: [{ code, status: 'published' }] });

test('a system is connected, imported, reviewed and tried, and a member then reads it', async ({
  page,
  me,
  crm,
  request,
}) => {
  await page.goto('console/connections');
  await button(page, 'Add a connection').click();
  await page.getByLabel('Name', { exact: true }).fill('Customer book');
  await page.getByLabel('Code').fill('book');
  await page.getByLabel('Address').fill(crm.url);
  await page.getByLabel('Token').fill('s3cret-token');
  await page.keyboard.press('Enter');
  const tile = page.getByRole('region', { name: 'Customer book' });
  await expect(button(page, 'Add a connection')).toBeFocused();
  await button(tile, 'Test').click();
  await expect(tile.getByText('The system answers')).toBeVisible();

  await button(tile, 'Import').click();
  await page.getByLabel('Or give its address').fill(`${crm.url}/openapi.json`);
  await page.keyboard.press('Enter');
  await expect(button(page, 'Import 4 operations')).toBeVisible();
  await expect(page.getByRole('list', { name: 'Skipped' })).toContainText(/PUT \/customers\/\{id\}\/logo.*missing/);
  expect(await me.get('/admin/capabilities?connection=book')).toMatchObject({ total: 0 });
  await pick(page.getByLabel('Only these tags'), 'customers');
  await button(page, 'Import 3 operations').click();
  await button(page, 'Review them').click();

  await page.getByRole('link', { name: 'List customers' }).click();
  await page.getByRole('radio', { name: /Own records/ }).check();
  await page.getByLabel('Scope parameter').fill('owner');
  await page.getByLabel('Records', { exact: true }).fill('$.list[*]');
  await page.getByLabel('Owner field').fill('owner');
  await pick(page.getByLabel('Redacted fields'), 'phone，fax');
  await button(page, 'Publish for administrators only and try').click();
  await expect(page.getByText('Published for administrators only.')).toBeVisible();
  expect((await stored(me, 'book_list_customers')).review).toMatchObject({
    roles: ['admin'],
    redact: ['phone', 'fax'],
  });
  await button(page, 'Run the read').click();
  await expect(page.getByText('You have no identity on Customer book')).toBeVisible();

  // A new identity ends a member's sign-ins, an administrator's too.
  for (const [login, book] of [
    ['lina', 'L7'],
    ['admin', 'A1'],
  ] as const) {
    const { items } = await me.get<{ items: Schemas['Member'][] }>(`/admin/members?q=${login}`);
    const { id, name, roles } = items[0] ?? {};
    await me.send('PUT', `/admin/members/${id ?? ''}`, { name, roles, identities: { book }, disabled: false });
  }
  await me.signIn('admin');
  await button(page, 'Run the read').click();
  await expect(page.getByRole('cell', { name: 'Birch Bakery' })).toBeVisible();
  await expect(page.getByText(/Cedar Cycles|555-0101/)).toHaveCount(0);
  expect(crm.requests.at(-1)).toBe('GET /customers?owner=A1 Bearer s3cret-token');

  await request.post('api/v1/demo/sessions', { data: { login: 'lina' } });
  const asMember = async () =>
    (await request.post('api/v1/capabilities/book_list_customers/call', { data: {} })).text();
  expect(await asMember()).toContain('role_required');
  await page.getByLabel('Roles').press('Backspace');
  await button(page, 'Save and publish').click();
  await expect(page.getByText('Members can call it.')).toBeVisible();
  expect(await asMember()).toContain('Cedar Cycles');
});

test('a batch says what it publishes, and names the capability that stops it', async ({ page, me, crm }) => {
  await connect(me, crm.url);
  await page.goto('console/capabilities?connection=book');
  await page.getByRole('searchbox').fill('customer');
  await expect(page.getByText('1–3 of 3')).toBeVisible();
  await page.reload();
  await expect(page.getByRole('searchbox')).toHaveValue('customer');
  await page.getByLabel('Select this page').check();
  await page.getByRole('link', { name: 'Get a customer' }).click();
  await page.getByRole('link', { name: 'All capabilities' }).click();
  await expect(page.getByText('3 selected')).toBeVisible();
  await button(page, 'Publish').click();
  await expect(dialog(page)).toContainText('3 have no scope');
  await expect(dialog(page).getByRole('listitem')).toHaveCount(3);

  await me.post('/admin/connections/book/import', { document: crmDocument(2) });
  await button(dialog(page), 'Publish').click();
  await expect(dialog(page).getByRole('alert')).toContainText('Nothing was changed, because of List customers.');
  expect((await stored(me, 'book_get_customer')).status).toBe('pending');
  await button(page, 'Leave it out').click();
  await button(dialog(page), 'Publish').click();
  await expect(page.getByRole('row', { name: /Published/ })).toHaveCount(2);
  expect((await stored(me, 'book_list_customers')).status).toBe('pending');

  await page.getByLabel('Select Get a customer').check();
  await button(page, 'Set roles').click();
  await pick(dialog(page).getByLabel('Roles'), 'sales');
  await button(dialog(page), 'Set roles').click();
  await expect(page.getByRole('row', { name: /Get a customer.*sales.*Published/ })).toBeVisible();
  await page.getByLabel('Select Get a customer').check();
  await button(page, 'Withdraw').click();
  await button(dialog(page), 'Withdraw').click();
  await expect(page.getByRole('row', { name: /Get a customer.*Withdrawn/ })).toBeVisible();
});

test('a changed template or address goes back to review, with its diff', async ({ page, me, crm }) => {
  await connect(me, crm.url);
  await publish(me, 'book_list_customers');
  await page.goto('console/connections');
  const tile = page.getByRole('region', { name: 'Customer book' });
  await button(tile, 'Edit').click();
  await page.getByLabel('Address').fill(`${crm.url}/v2`);
  await expect(page.getByText('A new address returns 1 published capability to review.')).toBeVisible();
  await button(page, 'Save').click();
  await expect(tile).toContainText('/v2');
  await button(tile, 'Import').click();
  await page
    .getByLabel('Choose a file')
    .setInputFiles({ name: 'crm.json', mimeType: 'application/json', buffer: Buffer.from(`\uFEFF${crmDocument(2)}`) });
  await expect(page.getByRole('list', { name: 'Changed' })).toHaveText('book_list_customers');
  await button(page, 'Import 1 operation').click();
  await button(page, 'Review them').click();
  await page
    .getByRole('row', { name: /Changed/ })
    .getByRole('link')
    .click();

  const diff = page.getByRole('region', { name: 'Changed since it was published' });
  await expect(diff.locator('del')).toHaveText([`Approved "http ${crm.url}"`]);
  await expect(diff.locator('ins').first()).toContainText(`${crm.url}/v2`);
  await expect(diff).toContainText('inputSchema › properties › region');
  await button(page, 'Publish').click();
  await expect(diff).toBeHidden();

  // Opening the editor and saving changes nothing, and a new path shows as just that.
  await button(page, 'Edit').click();
  await button(dialog(page), 'Save').click();
  await expect(dialog(page)).toBeHidden();
  expect((await stored(me, 'book_list_customers')).status).toBe('published');
  await button(page, 'Edit').click();
  await page.getByLabel('Path', { exact: true }).fill('/clients');
  await button(dialog(page), 'Save').click();
  await expect(diff.locator('del, ins')).toHaveText(['Approved "/customers"', 'Current "/clients"']);
});

test('a write gets the suggested preview, and its card then shows before and after', async ({ page, me, crm }) => {
  await connect(me, crm.url);
  await page.goto('console/capabilities/book_update_customer');
  await expect(page.getByText('Suggested: Get a customer')).toBeVisible();
  await button(page, 'Use it').click();
  await expect(page.getByText('That read is not published.')).toBeVisible();
  await button(page, 'Publish').click();
  await expect(page.getByRole('alert')).toContainText('is not a published read');
  await page.getByRole('link', { name: 'All capabilities' }).click();
  await button(dialog(page), 'Cancel').click();
  await expect(page.getByRole('link', { name: 'All capabilities' })).toBeFocused();

  await publish(me, 'book_get_customer');
  const recovery = page.getByRole('region', { name: 'Recovery look-up' });
  await pick(recovery.getByLabel('Read', { exact: true }), 'Get a customer');
  const succeeded = recovery.getByRole('group', { name: 'It succeeded if' });
  await succeeded.getByRole('textbox').fill('$.name');
  await pick(succeeded.getByLabel('equals'), 'name');
  await button(page, 'Publish').click();
  await expect(page.getByText('Members can call it.')).toBeVisible();
  const read = { read: 'book_get_customer', arguments: { id: { from: 'input.id' } } };
  expect((await stored(me, 'book_update_customer')).review).toMatchObject({
    preview: read,
    recovery: { ...read, succeeded: { path: '$.name', equals: { from: 'input.name' } } },
  });
  await page.goto(await me.propose('book_update_customer', { id: '1', name: 'Birch & Co' }));
  await expect(page.getByRole('article')).toContainText(/Birch Bakery.*Birch & Co/);
});

test('a capability is written by hand, tried and removed', async ({ page, me, crm }) => {
  await connect(me, crm.url);
  await page.goto('console/capabilities?connection=book');
  await button(page, 'Write by hand').click();
  await dialog(page).getByLabel('Code').fill('book_find');
  await dialog(page).getByLabel('Title').fill('Find a customer');
  await page.getByLabel('Path', { exact: true }).fill('/customers/{number}');
  await page.keyboard.press('Tab');
  await button(page, 'Add an argument').click();
  await page.keyboard.type('view');
  await dialog(page).getByText('JSON', { exact: true }).click();
  const template = page.getByLabel('Call template');
  const text = await template.inputValue();
  await template.fill('{"method": ');
  await button(page, 'Save').click();
  await expect(page.getByRole('alert')).toContainText('Call template is not a JSON object.');
  await template.fill(text);
  await button(page, 'Save').click();

  await page.getByRole('radio', { name: /^Read/ }).check();
  await button(page, 'Publish for administrators only and try').click();
  const trial = page.getByRole('region', { name: 'Try it' });
  await trial.getByLabel('number').fill('2');
  await trial.getByLabel('view').fill('full');
  await page.keyboard.press('Enter');
  await expect(trial).toContainText('Cedar Cycles');
  expect(crm.requests).toEqual(['GET /customers/2?view=full']);

  await button(page, 'Remove').click();
  await button(dialog(page), 'Remove').click();
  await expect(page.getByRole('link', { name: 'Get a customer' })).toBeVisible();
  await expect(page.getByRole('link', { name: 'Find a customer' })).toHaveCount(0);
  await page.getByRole('searchbox').fill('zeppelin');
  await expect(page.getByText('Nothing matches')).toBeVisible();
});
