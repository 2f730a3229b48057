import { execFileSync } from 'node:child_process';
import type { components } from '../src/api/schema.gen';
import { proposalPath, type Api } from './support/api';
import { button, dialog, pick } from './support/console';
import { expect, test } from './support/fixtures';
import { startModel } from './support/model';

type Schemas = components['schemas'];

test.beforeEach(({ me }) => me.signIn('admin'));

async function proposeAndApply(api: Api, capability: string, input: object) {
  const path = proposalPath(await api.propose(capability, input));
  const { items } = await api.get<Schemas['Proposal']>(path);
  await api.post(`${path}/apply`, { items: items.map(({ id, revision }) => ({ id, revision })) });
}

test('a new auditor chooses a password by the link, and can only look at the record', async ({
  page,
  browser,
  request,
}) => {
  await page.goto('console/members');
  await button(page, 'Add a member').click();
  await dialog(page).getByLabel('Name').fill('Audit desk');
  await dialog(page).getByLabel('Login').fill('audit');
  await pick(dialog(page).getByLabel('Roles'), 'Auditor');
  await pick(dialog(page).getByLabel('Roles'), '内审');
  await button(page, 'Save').click();
  const link = await page.getByText(/\/password#/).innerText();
  await button(page, 'Done').click();
  await expect(page.getByRole('row', { name: /Audit desk.*Auditor.*内审.*No password yet/ })).toBeVisible();

  const theirs = await browser.newPage();
  await theirs.goto(link);
  await theirs.getByLabel('New password').fill('a long enough password');
  await theirs.getByLabel('Repeat the password').fill('a long enough password');
  await theirs.keyboard.press('Enter');
  await theirs.getByRole('link', { name: 'Console' }).click();
  await expect(theirs.getByText('Added a member').first()).toBeVisible();
  await expect(theirs.locator('.sidebar-items a')).toHaveText([
    'Back to the workbench',
    'Operations',
    'Traces',
    'Audit log',
  ]);
  await theirs.goto(new URL('console/members', link).href);
  await expect(theirs.getByRole('heading', { level: 1 })).toHaveText('Audit log');
  await theirs.close();

  await page.reload();
  await button(page, 'Audit desk').click();
  await page.getByLabel('办公系统 Office').fill('audit');
  await expect(page.getByText('This ends Audit desk’s sign-ins, tokens, pending items')).toBeVisible();
  await button(page, 'Reset password').click();
  await expect(dialog(page)).toContainText('This ends Audit desk’s sign-ins');
  await button(dialog(page), 'Reset password').click();
  await expect(page.getByText(/\/password#/)).not.toHaveText(link);
  const signIn = await request.post('api/v1/sessions', {
    data: { login: 'audit', password: 'a long enough password' },
  });
  expect(signIn.status()).toBe(401);
  await button(page, 'Done').click();
  await button(page, 'Audit desk').click();
  await page.getByLabel('Disable this member').check();
  await button(page, 'Save and end their sign-ins').click();
  await expect(page.getByRole('row', { name: /Audit desk.*Disabled/ })).toBeVisible();
});

test('a member gets no console', async ({ page, me }) => {
  await me.signIn('lina');
  await page.goto('console/members');
  await expect(page.getByText('The console is for administrators and auditors')).toBeVisible();
  await expect(page.locator('.sidebar-items a')).toHaveText(['Back to the workbench']);
});

test('the self-test passes a model that calls tools, and says what is wrong with one that does not', async ({
  page,
}) => {
  const server = await startModel();
  await page.goto('console/models');
  await button(page, 'Add a model').click();
  await button(page, 'DeepSeek').click();
  await expect(page.getByLabel('Address')).toHaveValue('https://api.deepseek.com/v1');
  await page.getByLabel('Address').fill(`${server.url}/v1`);
  await page.getByLabel('Model name').fill('scripted');
  await page.getByLabel('API key').fill('sk-not-for-showing');
  await button(page, 'Save').click();
  await expect(page.getByRole('region', { name: 'deepseek' })).toContainText(`${server.url}/v1`);

  server.will({ text: '<tool_call>{"name":"get_order"}</tool_call>' });
  await button(page, 'Run the self-test').click();
  await expect(page.getByRole('alert')).toContainText(/arrives as text.*--tool-call-parser/);
  await expect(page.getByRole('listitem').filter({ has: page.getByRole('img', { name: 'Failed' }) })).toHaveText(
    'Calls a tool',
  );

  server.will({ calls: [['get_order', { id: '9007199254740993' }]] }, ({ messages }) => ({
    text: messages.at(-1)?.content,
  }));
  await button(page, 'Run the self-test').click();
  await expect(page.getByText('It can do the assistant’s work.')).toBeVisible();
  await expect(page.getByRole('img', { name: 'Passed' })).toHaveCount(4);

  await button(page, 'Edit').click();
  await expect(page.getByLabel('API key')).toHaveValue('');
  await page.getByLabel('Model name').fill('scripted-2');
  await button(page, 'Save').click();
  await expect(page.getByRole('region', { name: 'deepseek' })).toContainText(/scripted-2.*Key stored/);
  await server.close();
});

test('the audit log is searched by record, filtered, followed by proposal, verified and checkpointed', async ({
  page,
  me,
  product,
}) => {
  await me.signIn('lina');
  await proposeAndApply(me, 'office_update_receivable', { id: 602, note: 'Reminded by phone' });
  await me.signIn('admin');
  await page.goto('console/audit');
  const entries = page.locator('.entry');
  await page.getByRole('searchbox').fill('602');
  await expect(entries).toHaveText([/Outcome of the write/, /Proposed/]);
  await entries.first().click();
  await expect(page.locator('.story > li')).toHaveText([
    /Proposed.*Li Na.*What was shown.*Before.*After.*Reminded by phone/,
    /Confirmed.*Li Na.*Confirming a draft/,
    /Applied.*What the system answered.*Reminded by phone/,
  ]);
  await page.getByRole('searchbox').fill('60');
  await button(page, 'Clear the filters').click();

  await pick(page.getByLabel('Member'), 'lina');
  await expect(page).toHaveURL(/memberId=/);
  await pick(page.getByLabel('Action'), 'Confirmed');
  await expect(entries).toHaveText([/Li Na.*Confirmed/]);
  await entries.click();
  await page.getByRole('link', { name: 'All entries of this proposal' }).click();
  await expect(entries).toContainText(['Outcome of the write', 'Confirmed', 'Proposed']);
  await expect(entries.filter({ hasText: 'Signed in' })).toHaveCount(0);

  await page.getByLabel('From').fill('2020-01-01');
  await expect(page).toHaveURL(/start=2020/);
  await page.getByLabel('To', { exact: true }).fill('2020-01-31');
  await button(page, 'Clear the filters').click();
  await button(page, 'Verify the chain').click();
  await expect(page.getByText('The chain is whole.')).toBeVisible();
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Download a checkpoint').click()]);
  const verify = ['audit', 'verify', ...product.storage, '--checkpoint', await download.path()];
  expect(execFileSync(process.env.COUNTERSIGN_BINARY ?? '', verify, { encoding: 'utf8' })).toContain('whole');
});

test('an administrator records what became of a member’s write', async ({ page, me, ledger }) => {
  await ledger.publish('post_entry', 'Post an entry', {});
  ledger.status = 502;
  await me.signIn('lina');
  await proposeAndApply(me, 'post_entry', { memo: 'Rent' });
  await me.signIn('admin');
  await page.goto('console');
  await page.getByRole('link', { name: 'Unknown outcomes 1' }).click();
  await expect(page.getByRole('article')).toContainText(/Li Na.*Post an entry/);
  await button(page, 'Record what happened').click();
  await page.getByLabel('It took effect').check();
  await page.getByLabel('What you checked').fill('Entry 12 is in the ledger');
  await button(page, 'Record').click();
  await expect(page.getByText('Every write is accounted for')).toBeVisible();
  expect(ledger.writes).toHaveLength(1);
});

test('saving the settings does not undo a stop that was made meanwhile', async ({ page, admin }) => {
  const settings = () => admin.get<Schemas['Settings']>('/admin/settings');
  const { components } = await settings();
  await page.goto('console/settings');
  await page.getByRole('radio', { name: /^Draft/ }).check();
  await pick(page.getByRole('combobox', { name: 'Time zone' }), 'Asia/Tokyo');
  await page.getByLabel('Let the assistant show tables').setChecked(!components);
  await page.getByLabel('Calls a minute').fill('0');
  await admin.send('PUT', '/admin/settings', { ...(await settings()), writesStopped: true });
  await button(page, 'Save').click();
  await expect(page.getByRole('link', { name: 'Writes are stopped' })).toBeVisible();
  expect(await settings()).toMatchObject({
    adoption: 'draft',
    components: !components,
    timeZone: 'Asia/Tokyo',
    writesStopped: true,
    limits: { callsPerMinute: 0 },
  });
  await page.getByRole('switch', { name: 'Stop all writes' }).click();
  await expect(page.getByRole('link', { name: 'Writes are stopped' })).toBeHidden();
  expect((await settings()).writesStopped).toBe(false);
});
