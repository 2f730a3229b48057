import type { Page } from '@playwright/test';
import { expectAccessible } from './support/checks';
import { crmDocument } from './support/console';
import { expect, test } from './support/fixtures';

async function choosePassword(page: Page, password: string) {
  await page.getByLabel('New password').fill(password);
  await page.getByLabel('Repeat the password').fill(password);
  await page.keyboard.press('Enter');
}

async function signIn(page: Page, login: string, password: string) {
  await page.getByLabel('Login').fill(login);
  await page.getByLabel('Password').fill(password);
  await page.keyboard.press('Enter');
}

test.describe('a fresh installation below /assistant/', () => {
  test.use({ command: 'serve', basePath: '/assistant' });

  test('is set up by its one-time link, and keeps to its path', async ({ page, product, me }) => {
    await page.goto('');
    await expect(page.getByText('Nobody has been set up yet.')).toBeVisible();

    await page.goto(/http\S+\/setup#\S+/.exec(product.output)?.[0] ?? '');
    await page.getByLabel('Name').fill('First Admin');
    await page.getByLabel('Login').fill('root');
    await choosePassword(page, 'short');
    await expect(page.getByText('A password needs at least 8 characters.')).toBeVisible();
    await expectAccessible(page);
    await choosePassword(page, 'a long enough one');

    const next = page.locator('[aria-current=step]');
    await expect(next).toContainText('Connect a business system');
    await expect(page.getByRole('img', { name: 'Done' })).toHaveCount(0);
    await me.post('/admin/connections', {
      code: 'book',
      adapter: 'http',
      baseUrl: product.url,
      auth: { type: 'none' },
    });
    await me.post('/admin/connections/book/import', { document: crmDocument() });
    await page.reload();
    await expect(page.getByRole('img', { name: 'Done' })).toHaveCount(2);
    await page.getByLabel('Do not open the console on this page').check();
    await next.getByRole('link', { name: 'Review and publish' }).click();
    await expect(page.getByRole('link', { name: 'List customers' })).toBeVisible();

    await page.getByRole('link', { name: 'Back to the workbench' }).click();
    await page.getByRole('link', { name: 'My activity' }).click();
    await expect(page).toHaveURL(`${product.url}activity`);
    await page.reload();
    await expect(page.getByText('Signed in')).toBeVisible();

    await page.getByRole('button', { name: 'Sign out' }).click();
    await expect(page).toHaveURL(product.url);
    await signIn(page, 'root', 'not the password');
    await expect(page.getByText('The login or password is wrong.')).toBeVisible();
    await signIn(page, 'root', 'a long enough one');
    await page.getByRole('link', { name: 'Console' }).click();
    await expect(page).toHaveURL(/\/assistant\/console\/capabilities/);
  });
});

test('a proposal’s link is kept through signing in, also after a sign-in ends', async ({ page, me }) => {
  await me.signIn('lina');
  const url = await me.propose('office_update_expense', { id: 401, amount: '100.00' });
  await me.send('DELETE', '/sessions/current');

  await page.goto(url);
  await page.getByRole('button', { name: /Li Na/ }).click();
  await expect(page.getByText('Taxi to the port office')).toBeVisible();

  await me.send('DELETE', '/sessions/current');
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('Your sign-in has ended.')).toBeVisible();
  await page.getByRole('button', { name: /Li Na/ }).click();
  await expect(page.getByText('Waits for you')).toBeVisible();
  await expect(page).toHaveURL(url);
});

test('a reset password is chosen by its link, shown as a notice, and can be changed', async ({ page, me, admin }) => {
  await me.signIn('lina');
  const { member } = await me.get<{ member: { id: string } }>('/me');
  const { url } = await admin.post<{ url: string }>(`/admin/members/${member.id}/password-link`);
  await page.goto(url);
  await choosePassword(page, 'chosen by link');
  await expect(page.getByText('管理员 Admin reset your password')).toBeVisible();
  await page.getByRole('button', { name: 'I understand' }).click();
  await expect(page.getByText('reset your password')).toBeHidden();

  await page.getByRole('link', { name: 'My account' }).click();
  await page.getByRole('button', { name: 'Change password' }).click();
  await page.getByLabel('Current password').fill('chosen by link');
  await choosePassword(page, 'changed in person');
  await expect(page.getByText('Your password has been changed.')).toBeVisible();
  await me.post('/sessions', { login: 'lina', password: 'changed in person' });

  await page.goto(url);
  await choosePassword(page, 'a second attempt');
  await expect(page.getByText('This link has been used or has expired.')).toBeVisible();
});
