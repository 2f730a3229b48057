import type { Page } from '@playwright/test';
import type { Api } from './support/api';
import { say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';

test.beforeEach(({ me }) => me.signIn('zhangwei'));

async function read<Result>(me: Api, capability: string, input: object) {
  return (await me.post<{ result: Result }>(`/capabilities/${capability}/call`, { arguments: input })).result;
}
const customer = (me: Api, id: string) => read<Record<string, unknown>>(me, 'crm_get_account', { id });
const customers = async (me: Api, filter: object) =>
  (await read<{ items: { id: string; name: string }[] }>(me, 'crm_list_account', { limit: 200, ...filter })).items;

/** Writes to the CRM apart from the page. */
async function write(api: Api, capability: string, each: object[]) {
  const { proposal } = await api.post<{ proposal: { id: string; items: { id: string; revision: number }[] } }>(
    `/capabilities/${capability}/call`,
    { each },
  );
  await api.post(`/proposals/${proposal.id}/apply`, {
    items: proposal.items.map(({ id, revision }) => ({ id, revision })),
  });
}

async function converse(page: Page, me: Api) {
  const { id } = await me.post<{ id: string }>('/conversations', { agent: 'sales' });
  await page.goto(`conversations/${id}`);
}

async function pick(page: Page, label: RegExp, option: string) {
  await page.getByRole('combobox', { name: label }).click();
  await page.locator('.ant-select-dropdown:visible').getByTitle(option).click();
}

const button = (within: Pick<Page, 'getByRole'>, name: string) => within.getByRole('button', { name, exact: true });

test('two customers move to a new owner, and only the edited one is applied', async ({ page, me, model }) => {
  const move = (id: string, more = {}): [string, object] => ['crm_updateAccount', { id, owner: '陈静', ...more }];
  model.will({ calls: [move('云栖茶业'), move('c2')] }, { text: '起草了 2 处改动。' });
  await converse(page, me);
  await say(page, '把云栖茶业和青禾食品的负责人都改成陈静');
  const [first, second] = [/云栖茶业/, /青禾食品/].map((name) => page.getByRole('group', { name }).last());
  if (!first || !second) throw new Error('two items are expected');
  await expect(second.getByRole('row', { name: /Owner/ })).toHaveText(/张伟.*陈静/);
  await expect(first.getByRole('link', { name: '云栖茶业' })).toHaveAttribute('href', /apps\/crm\/account\/c1$/);

  await button(first, 'Edit').click();
  await expect(first.getByRole('combobox', { name: /Owner/ })).toBeFocused();
  await pick(page, /Owner/, '王芳');
  await button(first, 'Preview').click();
  await expect(first.getByRole('row', { name: /Owner/ })).toHaveText(/yours.*张伟.*王芳/);

  await button(first, 'Edit').click();
  await first.getByRole('textbox', { name: /Note/ }).fill('还在写');
  model.will({ calls: [move('c1', { city: '宁波' })] }, { text: '城市也改了。' });
  await say(page, '云栖茶业搬到宁波了');
  await expect(page.getByText('城市也改了。')).toBeVisible();
  await expect(first.getByRole('row', { name: /Owner|City/ })).toHaveText([/张伟.*王芳/, /杭州.*宁波/]);
  // The draft is now drawn under both turns, and the editor has stayed open in the earlier one.
  await expect(page.getByRole('textbox', { name: /Note/ })).toHaveValue('还在写');
  await button(page, 'Preview').click();
  await expect(first.getByRole('row', { name: /Note/ })).toContainText('还在写');
  await expect(button(page, 'Preview')).toBeHidden();

  await button(first, 'Confirm').click();
  await expect(first.getByText('Countersigned')).toBeVisible();
  await button(second, 'Discard').click();
  await expect(second).toContainText('Nothing was sent.');
  expect(await customer(me, 'c1')).toMatchObject({ owner: 'wangfang', city: '宁波', note: '还在写' });
  expect(await customer(me, 'c2')).toMatchObject({ owner: 'zhangwei' });
  expect(JSON.stringify(model.requests)).not.toContain('1380013800');
});

test('a customer is deleted through a card that states the consequence, unless it has changed', async ({
  page,
  me,
  admin,
  model,
}) => {
  model.will({ calls: [['crm_deleteAccount', { id: '远山家具' }]] }, { text: '请确认。' });
  await converse(page, me);
  await say(page, '删除客户远山家具');
  const card = page.getByRole('article', { name: 'Card' });
  await expect(card.getByRole('listitem')).toHaveText([
    'Permanently deletes the customer “远山家具”',
    'Also cancels its visits (2)',
  ]);
  await expect(card).toContainText('客户会被永久删除，无法恢复。');
  await expect(button(card, 'Confirm deletion')).toBeDisabled();
  await card.getByRole('checkbox').check();

  await write(admin, 'crm_updateAccount', [{ id: 'c3', note: '已签意向书' }]);
  await button(card, 'Confirm deletion').click();
  await expect(card).toContainText(/Stale.*The record has changed.*Nothing was written/);
  expect(await customer(me, 'c3')).toMatchObject({ name: '远山家具' });

  await button(card, 'Preview again').click();
  await expect(button(card, 'Confirm deletion')).toBeDisabled();
  await card.getByRole('checkbox').check();
  await button(card, 'Confirm deletion').click();
  await expect(card.getByText('Countersigned')).toBeVisible();
  expect(await customers(me, { name: '远山家具' })).toEqual([]);
});

test('the member chooses, fills in and verifies', async ({ page, me, admin }) => {
  await page.goto(await me.propose('crm_bookVisit', { id: 'c2', date: '2099-03-15', host: '李娜' }));
  await expect(page.locator('.suggestion')).toContainText('李娜');
  await expect(button(page, 'Confirm')).toBeHidden();
  await button(page, 'Preview').click();
  await expect(page.getByText('This is required.')).toBeVisible();
  await expectAccessible(page);
  await pick(page, /Who goes/, '陈静');
  await button(page, 'Preview').click();
  await expect(page.getByRole('article').getByRole('listitem')).toContainText('陈静');
  await button(page, 'Confirm').click();
  await expect(page.getByText('Countersigned')).toBeVisible();
  expect(await read(me, 'crm_list_visit', { account: 'c2' })).toMatchObject({ items: [{ host: 'chenjing' }] });

  await page.goto(await me.propose('crm_closeAccount', { id: 'c4' }));
  await page.getByLabel('Reason').fill('Chose another supplier.');
  await button(page, 'Preview').click();
  await expect(page.getByRole('row', { name: /Status/ })).toHaveText(/Active.*Closed/);
  await expect(page.getByRole('row', { name: /Credit limit/ })).toHaveText(/350,000\.00.*0\.00/);
  await button(page, 'Confirm').click();
  await expect(page.getByText('Countersigned')).toBeVisible();
  expect(await customer(me, 'c4')).toMatchObject({
    status: 'closed',
    note: expect.stringContaining('another supplier'),
  });

  const { member } = await me.get<{ member: { id: string } }>('/me');
  const link = await admin.post<{ url: string }>(`/admin/members/${member.id}/password-link`);
  await me.post('/passwords', { token: new URL(link.url).hash.slice(1), password: 'known to the test' });
  await page.goto(await me.propose('crm_setCreditLimit', { id: 'c2', creditLimit: 9_000_000 }));
  await button(page, 'Edit').click();
  await expect(page.getByRole('textbox')).toHaveValue('90000.00');
  await page.getByRole('textbox').fill('170,000.5');
  await button(page, 'Preview').click();
  await expect(page.getByRole('row', { name: /Credit limit/ })).toHaveText(/80,000\.00.*170,000\.50/);
  await expect(page.locator('.item .tone-warn')).toContainText(/twice|两倍/);
  // The server gives this answer only to a sign-in that is five minutes old.
  await page.route(
    '**/apply',
    (route) => route.fulfill({ status: 403, json: { code: 'reauthenticate', detail: '' } }),
    { times: 1 },
  );
  await button(page, 'Confirm').click();
  const password = page.getByRole('dialog').getByLabel('Password', { exact: true });
  await password.fill('known to the test');
  expect(await customer(me, 'c2')).toMatchObject({ creditLimit: 8_000_000 });
  await password.press('Enter');
  await expect(page.getByText('Countersigned')).toBeVisible();
  expect(await customer(me, 'c2')).toMatchObject({ creditLimit: 17_000_050 });
});

test('a draft of 200 items shows its progress, and tells which went through', async ({ page, me, admin, model }) => {
  test.slow();
  const names = Array.from({ length: 200 }, (_, index) => `门店 ${String(index + 1).padStart(3, '0')}`);
  await write(
    me,
    'crm_createAccount',
    names.map((name) => ({ name, city: '成都', owner: 'zhangwei' })),
  );
  const shops = (await customers(me, { city: '成都' })).toSorted((a, b) => a.name.localeCompare(b.name));
  const many = { tool: 'crm_updateAccount', common: { owner: '陈静' }, each: shops.map(({ id }) => ({ id })) };
  model.will({ calls: [['_propose_many', many]] }, { text: '起草了 200 处改动。' });
  await converse(page, me);
  await say(page, '成都的门店都交给陈静');
  const draft = page.getByRole('article', { name: 'Draft' });
  const rows = draft.locator('.long-row');
  await expect(rows).toHaveCount(200, { timeout: 30_000 });
  await expect(rows.first()).toHaveText(/门店 001.*张伟.*陈静/);

  await draft.getByLabel('Search the items').fill('门店 019');
  await draft.getByRole('checkbox', { name: '门店 019' }).check();
  await button(draft, 'Discard the 1 selected').click();
  await expect(rows).toHaveText([/门店 019.*Discarded/]);
  await expectAccessible(page);
  await draft.getByLabel('Search the items').clear();
  await write(
    admin,
    'crm_updateAccount',
    [6, 149].map((index) => ({ id: shops[index]?.id, note: '刚续约' })),
  );

  // The second portion waits until the progress has been seen.
  let goOn: () => void = () => undefined;
  const seen = new Promise<void>((resolve) => (goOn = resolve));
  let portions = 0;
  await page.route('**/apply', async (route) => {
    if (++portions === 2) await seen;
    await route.continue();
  });
  await button(draft, 'Confirm the other 199').click();
  await expect(draft.getByRole('status')).toHaveText('20 of 199 done');
  goOn();
  await expect(draft.getByRole('status')).toHaveText(/Of the 199.*Stale \(2\).*Applied \(197\)/, { timeout: 30_000 });
  await button(draft, 'Stale (2)').click();
  await expect(rows).toHaveText([/门店 007/, /门店 150/]);
  const left = async () =>
    (await customers(me, { city: '成都', owner: 'zhangwei' })).map(({ name }) => name).toSorted();
  expect(await left()).toEqual(['门店 007', '门店 019', '门店 150']);

  await button(draft, 'Preview 2 again').click();
  await pick(page, /Which items/, 'Ready (2)');
  await page.setViewportSize({ width: 375, height: 760 });
  await expectNoSidewaysScrolling(page);
  await button(draft, 'Confirm the 2 shown').click();
  await expect(draft.getByRole('status')).toHaveText(/Applied \(2\)/);
  expect(await left()).toEqual(['门店 019']);
});
