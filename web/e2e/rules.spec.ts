import { createHmac } from 'node:crypto';
import type { Page } from '@playwright/test';
import type { Api } from './support/api';
import { say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';
import type { Product } from './support/product';

test.beforeEach(({ me }) => me.signIn('zhangwei'));

const passwordOf = (product: Product) => /Their password: (\S+)/.exec(product.output)?.[1] ?? '';

const customer = async (me: Api, id: string) =>
  (await me.post<{ result: Record<string, unknown> }>('/capabilities/crm_get_account/call', { arguments: { id } }))
    .result;

/** Makes every sign-in older, in the stopped server's own database. */
async function letTimePass(product: Product, seconds: number) {
  await product.kill();
  product.execute(`UPDATE passes SET authenticated_at = authenticated_at - ${seconds * 1000}`);
  await product.resume();
}

async function choose(page: Page, label: string, option: string | RegExp) {
  await page.getByRole('combobox', { name: label }).click();
  await page.locator('.ant-select-dropdown:visible .ant-select-item').filter({ hasText: option }).click();
}

test('a rule applies a change, and once it is revoked review returns', async ({ page, me, admin, model, product }) => {
  await admin.send('PUT', '/admin/settings', { ...(await admin.get<object>('/admin/settings')), adoption: 'rules' });
  await page.goto(await me.propose('crm_updateAccount', { id: 'c1', owner: 'chenjing' }));
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('Countersigned')).toBeVisible();
  await letTimePass(product, 301);
  await page.getByRole('link', { name: 'Apply changes like this' }).click();
  await page
    .getByRole('dialog')
    .getByRole('combobox', { name: /Condition on (负责人|Owner)/ })
    .click();
  await page.locator('.ant-select-dropdown:visible').getByText('Is one of').click();
  const owners = page.getByRole('dialog').getByRole('group', { name: /Owner/ });
  await expect(owners).toContainText('陈静');
  await owners.getByRole('button', { name: /^Add/ }).click();
  await owners.getByRole('combobox').last().click();
  await page.locator('.ant-select-dropdown:visible').getByTitle('王芳').click();
  await page.getByLabel('Changes a day, at most').fill('5');
  await expectAccessible(page);
  await page.screenshot({ path: test.info().outputPath('sign.png') });
  await page.getByRole('button', { name: 'Sign', exact: true }).click();
  await page.getByLabel('Password', { exact: true }).fill(passwordOf(product));
  await page.keyboard.press('Enter');
  await expect(page.getByText('0 of 5 today')).toBeVisible();
  await expect(page.getByRole('main')).toContainText(/陈静.*王芳/);

  const { id } = await me.post<{ id: string }>('/conversations', { agent: 'sales' });
  const ask = async (input: object) => {
    await page.goto(`conversations/${id}`);
    const answer = `Asked for ${Object.values(input).join(' ')}`;
    model.will({ calls: [['crm_updateAccount', input]] }, { text: answer });
    await say(page, 'Change it');
    await expect(page.getByText(answer)).toBeVisible();
    return page.getByRole('article', { name: 'Draft' }).last();
  };
  await expect(await ask({ id: 'c2', owner: 'chenjing' })).toContainText('Applied under a pre-signed rule');
  expect((await customer(me, 'c2')).owner).toBe('chenjing');
  await expect(
    (await ask({ id: 'c4', owner: 'chenjing', city: 'Ningbo' })).getByRole('button', { name: 'Confirm' }),
  ).toBeVisible();

  await page.getByRole('navigation').getByRole('link', { name: 'My rules' }).click();
  await page.getByText('What it applied (1)').click();
  await expect(page.getByRole('group', { name: '青禾食品' })).toBeVisible();
  await page.screenshot({ path: test.info().outputPath('rules.png') });
  await page.setViewportSize({ width: 375, height: 720 });
  await expectNoSidewaysScrolling(page);
  await page.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await expect(page.getByText('Revoked', { exact: true })).toBeVisible();

  await expect((await ask({ id: 'c3', owner: 'chenjing' })).getByRole('button', { name: 'Confirm' })).toBeVisible();
  expect((await customer(me, 'c3')).owner).toBe('zhangwei');
});

function codeOf(key: string, stepsAhead = 0) {
  const bits = key.replace(/./g, (letter) =>
    'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'.indexOf(letter).toString(2).padStart(5, '0'),
  );
  const step = Buffer.alloc(8);
  step.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 30_000) + stepsAhead));
  const secret = Buffer.from((bits.match(/.{8}/g) ?? []).map((byte) => parseInt(byte, 2)));
  const digest = createHmac('sha1', secret).update(step).digest();
  return String((digest.readUInt32BE(digest.readUInt8(19) & 15) & 0x7fffffff) % 1e6).padStart(6, '0');
}

test('a critical operation asks again after five minutes, for a password or a code', async ({ page, me, product }) => {
  const setLimit = async (creditLimit: number) => {
    await page.goto(await me.propose('crm_setCreditLimit', { id: 'c2', creditLimit }));
    await page.getByRole('button', { name: 'Confirm' }).click();
  };
  const applied = async (creditLimit: number) => {
    await expect(page.getByText('Countersigned')).toBeVisible();
    expect((await customer(me, 'c2')).creditLimit).toBe(creditLimit);
  };
  await letTimePass(product, 240);
  await setLimit(100);
  await applied(100);

  await letTimePass(product, 61);
  await setLimit(200);
  const password = page.getByRole('dialog').getByLabel('Password', { exact: true });
  await password.fill('a wrong guess');
  await password.press('Enter');
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText('password is wrong');
  expect((await customer(me, 'c2')).creditLimit).toBe(100);
  await password.fill(passwordOf(product));
  await password.press('Enter');
  await applied(200);

  await page.goto('account');
  await page.getByRole('button', { name: 'Set up an authenticator' }).click();
  await page.getByLabel('Current password').fill(passwordOf(product));
  await page.keyboard.press('Enter');
  const key = await page.getByText(/^[A-Z2-7]{32}$/).innerText();
  await page.screenshot({ path: test.info().outputPath('authenticator.png') });
  await page.getByLabel('Code from your authenticator').fill(codeOf(key));
  await page.keyboard.press('Enter');
  await expect(page.getByRole('button', { name: 'Remove authenticator' })).toBeVisible();

  await letTimePass(product, 301);
  await setLimit(300);
  await page.getByRole('button', { name: 'Use my authenticator' }).click();
  await page.getByLabel('Code from your authenticator').fill(codeOf(key, 1));
  await page.keyboard.press('Enter');
  await applied(300);
});

test('an administrator lowers the level for one role', async ({ page, me, context }) => {
  await me.signIn('admin');
  await page.goto('console/settings');
  await page.getByRole('button', { name: 'Lower for a role or connection' }).click();
  await choose(page, 'Role', 'sales');
  await page.screenshot({ path: test.info().outputPath('lowered.png') });
  await page.getByRole('button', { name: 'Save' }).first().click();
  await expect(page.getByText('Saved')).toBeVisible();
  const propose = async (login: string) => {
    await me.signIn(login);
    const data = { arguments: { id: 'c1', city: 'Suzhou' } };
    return (await context.request.post('api/v1/capabilities/crm_updateAccount/call', { data })).status();
  };
  expect([await propose('lina'), await propose('zhangwei')]).toEqual([202, 403]);
});

test('identities are imported from a spreadsheet, with who is left unmapped', async ({ page, me }) => {
  await me.signIn('admin');
  await page.goto('console/members');
  await page.getByRole('button', { name: 'Import identities' }).click();
  const upload = (text: string) =>
    page
      .locator('input[type=file]')
      .setInputFiles({ name: '名单.csv', mimeType: 'text/csv', buffer: Buffer.from(text) });
  await upload('登录名,office\nlina,zhangwei\n');
  await expect(page.getByText('Row 2: lina and zhangwei would both be')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Import', exact: true })).toBeDisabled();

  await upload('登录名,直属上级,office\nzhangwei,lina,\ndesk,lina,\n');
  await page.getByLabel('Add logins that are not members yet').check();
  await expect(page.getByText('To change: 2.')).toBeVisible();
  await expect(page.getByRole('group', { name: 'Without an identity' })).toContainText('desk');
  await expectAccessible(page);
  await page.screenshot({ path: test.info().outputPath('import.png') });
  await page.getByRole('button', { name: 'Import', exact: true }).click();
  await expect(page.getByText('Changed: 2.')).toBeVisible();
  expect(await me.get('/admin/members?q=zhangwei')).toMatchObject({ items: [{ manager: 'lina' }] });
});
