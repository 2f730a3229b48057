import { expect, test } from './support/fixtures';

test.beforeEach(({ me }) => me.signIn('lina'));

test('a token is shown once, and stops working when revoked', async ({ page, context }) => {
  await page.goto('connected');
  await page.getByRole('button', { name: 'Create token' }).click();
  await expect(page.getByLabel('Name')).toBeVisible();
  await expect(page.getByLabel('Admin token')).toBeHidden();
  await page.getByLabel('Name').fill('Desk client');
  await page.keyboard.press('Enter');
  const token = await page.getByText(/^cst_/).innerText();
  const status = async () =>
    (await context.request.get('api/v1/me', { headers: { Authorization: `Bearer ${token}` } })).status();
  expect(await status()).toBe(200);

  await page.reload();
  await expect(page.getByText('Desk client')).toBeVisible();
  await expect(page.getByText(token)).toBeHidden();
  await page.getByRole('button', { name: 'Revoke' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await expect(page.getByText('You have no tokens.')).toBeVisible();
  expect(await status()).toBe(401);
});

test('an administrator can create an admin token', async ({ page, me }) => {
  await me.signIn('admin');
  await page.goto('connected');
  await page.getByRole('button', { name: 'Create token' }).click();
  await page.getByLabel('Name').fill('Deploy script');
  await page.getByLabel('Admin token').check();
  await page.getByRole('dialog').getByRole('button', { name: 'Create token' }).click();
  await expect(page.getByText(/^csa_/)).toBeVisible();
});

test('my own credential reaches its system', async ({ page, me, admin, ledger }) => {
  await admin.send('PUT', '/admin/connections/ledger', {
    name: 'Ledger',
    adapter: 'http',
    baseUrl: ledger.url,
    auth: { type: 'bearer', perMember: true },
  });
  await ledger.publish('find', 'Find an entry', { risk: 'read' });
  await page.goto('account');
  await page.getByRole('button', { name: 'Add credential' }).click();
  await page.getByRole('dialog').getByLabel('Token').fill('my-own');
  await page.keyboard.press('Enter');
  await expect(page.getByText('Credential stored')).toBeVisible();
  await me.post('/capabilities/find/call', { arguments: {} });
  expect(ledger.lastAuthorization).toBe('Bearer my-own');

  await page.getByRole('button', { name: 'Remove' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Remove' }).click();
  await expect(page.getByText('Needs your credential')).toBeVisible();
});

test('language and theme are kept', async ({ page }) => {
  await page.goto('account');
  await page.getByText('Dark').click();
  await page.getByText('中文').click();
  await page.reload();
  await expect(page.getByRole('heading', { name: '我的账户' })).toBeVisible();
  await expect(page.locator('html')).toHaveAttribute('lang', 'zh-CN');
  await expect(page.locator('html')).toHaveCSS('color-scheme', 'dark');
});
