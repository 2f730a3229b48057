import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expectAccessible } from './support/checks';
import { expect, test } from './support/fixtures';
import { listen } from './support/loopback';

test.use({ basePath: '/assistant', otherOrigins: /^http:\/\/127\.0\.0\.1:\d+\/(auth|interaction|favicon)/ });

test('a provider is set up, signs a member in, and checks them again', async ({ page, me, admin, ledger, product }) => {
  test.skip(!process.env.COUNTERSIGN_OIDC, 'COUNTERSIGN_OIDC names no folder with oidc-provider');
  const people = join(product.data, 'people.json');
  writeFileSync(people, '{"u1": {"preferred_username": "wang", "email": "wang@example.com", "groups": ["sales"]}}');
  const back = `${product.url}api/v1/sessions/providers/corp/return`;
  const provider = spawn('node', ['../tests/testdata/oidc-provider.mjs', back, people]);
  try {
    const issuer = /issuer (\S+)/.exec(String(await once(provider.stdout, 'data')))?.[1] ?? '';
    await me.signIn('admin');
    await page.goto('console/sign-in');
    await page.getByRole('button', { name: 'Add a provider' }).click();
    await page.getByLabel('Name', { exact: true }).fill('Company');
    await page.getByLabel('Code', { exact: true }).fill('corp');
    await page.getByLabel('Issuer').fill(issuer);
    await page.getByLabel('Client id').fill('countersign');
    await page.getByLabel('Client secret').fill('the-client-secret');
    await page.getByLabel('Scopes').fill('staff,');
    await expect(page.getByText(back)).toBeVisible();
    await page.getByLabel('Make a member').check();
    await page.getByRole('button', { name: 'Add a group' }).click();
    await page.getByLabel('Group', { exact: true }).fill('sales');
    await page.getByRole('combobox', { name: 'Roles' }).fill('sales,');
    await page.getByRole('button', { name: 'Save' }).click();
    await page.getByRole('button', { name: 'Test' }).click();
    await expect(page.getByText('The issuer answers.')).toBeVisible();
    await expectAccessible(page);

    await ledger.publish('post', 'Post an entry', { impact: 'critical', roles: ['sales'] });
    await admin.send('PUT', '/admin/notifications', { mail: { url: 'smtp://127.0.0.1:1', from: 'a@example.com' } });
    await me.send('DELETE', '/sessions/current');
    const enter = async (at: typeof page) => {
      await at.getByPlaceholder('Enter any login').fill('u1');
      await at.getByPlaceholder('and password').fill('any');
      await at.getByRole('button', { name: 'Sign-in' }).click();
    };
    await page.goto('account');
    await page.getByRole('link', { name: 'Continue to Company' }).click();
    await enter(page);
    await page.getByRole('switch', { name: 'E-mail' }).click();
    await expect.poll(() => me.get('/me/notifications')).toMatchObject({ mail: false });

    await page.goto(await me.propose('post', { memo: 'Rent' }));
    await page.getByRole('button', { name: 'Confirm' }).click();
    const opening = page.context().waitForEvent('page');
    await page.getByRole('dialog').getByRole('button', { name: 'Continue to Company' }).click();
    expect(ledger.writes).toEqual([]);
    await enter(await opening);
    await expect(page.getByText('Countersigned')).toBeVisible();
    expect(ledger.writes).toHaveLength(1);
  } finally {
    provider.kill();
  }
});

test('a webhook is tested, and publishing waits for a second administrator', async ({ page, me, ledger }) => {
  const bodies: string[] = [];
  const hook = await listen((_, body, response) => response.end(String(bodies.push(body))));
  await me.signIn('admin');
  await page.goto('console/notifications');
  await page.getByRole('button', { name: 'Edit' }).click();
  await page.getByLabel('Address').fill(hook.url);
  await page.getByLabel('Signing secret').fill('sixteen characters or more');
  await page.getByRole('button', { name: 'Save' }).click();
  await page.getByRole('button', { name: 'Send me a test' }).click();
  await expect(page.getByText('The test was accepted')).toBeVisible();
  expect(bodies).toEqual([expect.stringContaining('"login":"admin"')]);
  await hook.close();

  await me.post('/admin/members', {
    login: 'second',
    name: 'Second',
    roles: ['admin'],
    identities: {},
    disabled: false,
  });
  await page.goto('console/settings');
  const review = page.getByRole('switch', { name: 'Two-person review' });
  await review.click();
  await expect(review).toBeChecked();
  await review.click();
  await expect(page.getByText('You have asked to switch it off.')).toBeVisible();
  await ledger.publish('post', 'Post an entry', {});
  await page.goto('console/capabilities/post');
  await expect(page.getByText('It runs once another administrator publishes it too')).toBeVisible();
});
