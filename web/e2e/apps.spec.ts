import type { Page } from '@playwright/test';
import { messages, say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';

const crm = (page: Page) => page.frameLocator('iframe');
const panel = (page: Page) => page.getByRole('complementary', { name: '客户管理 CRM' });
const beside = (page: Page) => page.getByRole('group', { name: 'The open app' });

async function chooseAgent(page: Page) {
  await page.addInitScript(() => {
    if (window === top) localStorage.setItem('countersign.agent', 'sales');
  });
}

test('the assistant knows what is selected in the panel, drafts a change, and fills a form without saving it', async ({
  page,
  me,
  model,
}) => {
  await me.signIn('zhangwei');
  await chooseAgent(page);
  await page.goto('');
  await page.getByRole('button', { name: '客户管理 CRM' }).click();
  await crm(page).getByRole('checkbox', { name: 'Select 云栖茶业' }).check();
  await expect(beside(page)).toContainText('云栖茶业');
  expect(await page.context().cookies((await page.locator('iframe').getAttribute('src')) ?? '')).toEqual([]);

  model.will(
    ({ messages }) => {
      const [, id] = /"id":"(\w+)"/.exec(messages.at(-1)?.content ?? '') ?? [];
      return { calls: [['crm_updateAccount', { id, owner: 'lina' }]] };
    },
    { text: 'Drafted for [云栖茶业](k3://crm/account/c1). See also [nothing](k3://crm/secret/1).' },
  );
  await say(page, "Change this customer's owner to 李娜");
  const link = messages(page).locator('.markdown').getByRole('link');
  await expect(link).toHaveText(['云栖茶业']);
  await expect(crm(page).getByRole('row', { name: '云栖茶业' })).toContainText('To review');
  const conversation = page.url();

  // The app's own page edits the item, and hands over to ours to apply it.
  await link.click();
  const review = crm(page).getByRole('region', { name: 'Drafts' });
  await review.getByLabel('Owner').selectOption('chenjing');
  await expect(review).toContainText('edited by you');
  await expect(page.getByRole('main')).toContainText('陈静');
  await review.getByRole('button', { name: 'Apply in Countersign' }).click();
  await expect(page).toHaveURL(/\/proposals\//);
  await expect(messages(page)).toBeHidden();
  await page
    .getByRole('main')
    .getByRole('button', { name: /^(Apply|Confirm)/ })
    .first()
    .click();
  await expect(crm(page).getByText('Confirmed in person')).toBeVisible();
  await expect(crm(page).getByLabel('Owner')).toHaveValue('chenjing');

  await page.goBack();
  await expect(page).toHaveURL(conversation);
  await expect(beside(page)).toContainText('unsaved form');
  model.will({ calls: [['_fill_app_form', { city: '苏州', note: '<b>周五回访</b>' }]] }, { text: 'Filled in.' });
  await say(page, 'They moved to 苏州; note that we call on Friday');
  await expect(crm(page).getByLabel('City')).toHaveValue('苏州');
  await expect(crm(page).getByLabel('Note')).toHaveValue('<b>周五回访</b>');
  await expect(messages(page)).toContainText('Filled in.');
  await expectAccessible(page);

  // A reload returns to the record, which nobody saved, and fills nothing by itself.
  await page.reload();
  await expect(messages(page).getByRole('button', { name: 'Fill in' })).toBeVisible();
  await expect(crm(page).getByLabel('City')).not.toHaveValue('苏州');
  await messages(page).getByRole('button', { name: 'Fill in' }).click();
  await expect(crm(page).getByLabel('City')).toHaveValue('苏州');

  await beside(page).getByRole('button', { name: 'Tell the assistant' }).click();
  model.will({ text: 'I cannot see it.' });
  await say(page, 'What is open?');
  await expect(messages(page)).toContainText('I cannot see it.');
  expect(model.requests.at(-1)?.messages.at(-1)?.content).toBe('What is open?');
  expect(JSON.stringify(model.requests)).not.toContain('13800138001');
});

test('the bridge hears only the frame, and a phone shows the panel in front', async ({ page, me }) => {
  await me.signIn('zhangwei');
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 390, height: 760 });
  await page.goto('apps/crm/account/c2');
  await expect(crm(page).getByRole('heading', { name: '青禾食品' })).toBeVisible();
  await expect(crm(page).locator('html')).toHaveAttribute('data-theme', 'dark');
  await expectNoSidewaysScrolling(page);

  // Messages arrive in order, so the toast shows that the ones before it were passed over.
  await page.evaluate(() => {
    const frame = document.querySelector('iframe');
    const data = { k3: 1, type: 'review', data: 'forged' };
    dispatchEvent(new MessageEvent('message', { data, source: window, origin: new URL(frame?.src ?? '').origin }));
    dispatchEvent(new MessageEvent('message', { data, source: frame?.contentWindow, origin: location.origin }));
  });
  await crm(page)
    .locator('html')
    .evaluate(() => {
      const data = { k3: 1, type: 'fill', data: '{"op":"updateAccount","values":{"city":"forged"}}' };
      dispatchEvent(new MessageEvent('message', { data, source: parent, origin: location.origin }));
      parent.postMessage({ k3: 1, type: 'open', data: 'k3://crm/account/c1' }, '*'); // the manifest has no nav.open
      parent.postMessage({ k3: 1, type: 'toast', data: 'heard' }, '*');
    });
  await expect(page.getByText('客户管理 CRM: heard')).toBeVisible();
  expect(page.url()).not.toContain('forged');
  await expect(crm(page).getByLabel('City')).not.toHaveValue('forged');

  await panel(page).getByRole('button', { name: 'Back to the workbench' }).click();
  await expect(panel(page)).toBeHidden();
  await beside(page).getByRole('button', { name: '青禾食品' }).click();
  await panel(page).getByRole('button', { name: 'Close the app' }).click();
  await expect(page.locator('iframe')).toHaveCount(0);
});

test('an administrator sees all faults, reviews a version as a diff, and grants a permission', async ({ page, me }) => {
  await me.signIn('admin');
  await page.goto('console/apps');
  await expect(page.getByRole('row', { name: '客户管理 CRM' })).toContainText('L3 Draftable');
  await expectAccessible(page);
  const offer = async (manifest: object) =>
    page
      .getByRole('dialog')
      .locator('input[type=file]')
      .setInputFiles({
        name: 'manifest.json',
        mimeType: 'application/json',
        buffer: Buffer.from(JSON.stringify(manifest, null, 2)),
      });
  const manifest = {
    protocol: 'k3/0.5',
    id: 'fees',
    name: 'Fees',
    version: '1',
    level: 3,
    web: { url: 'http://fees.localhost:1' },
    opsApi: '/k3',
    nav: [{ label: 'Fees', route: '/' }],
    permissions: [{ id: 'fee.read', label: 'See fees', scoped: true, defaults: ['tenant.member'] }],
    entities: [{ type: 'fee', route: '/fees/{id}', listRoute: '/fees', context: { redact: ['iban'] } }],
    ops: { payFee: { entity: 'fee', kind: 'update', risk: 'low' } },
  };

  await page.getByRole('button', { name: 'Register an app' }).click();
  await offer({ ...manifest, id: 'Fees', nav: [{ label: 'Fees', route: 'fees' }] });
  await expect(page.getByRole('list', { name: 'Problems' }).getByRole('listitem')).toHaveText([
    /Line 3.*id:/,
    /nav\[0\]\.route:/,
  ]);
  await expect(page.getByRole('button', { name: 'Register', exact: true })).toBeDisabled();
  await page.getByRole('button', { name: 'Choose another' }).click();
  await offer(manifest);
  await expect(page.getByRole('listitem').filter({ hasText: 'fees_payFee' })).toContainText('Funds');
  await page.getByRole('button', { name: 'Register', exact: true }).click();
  await expect(page.getByRole('region', { name: 'Proved level' })).toContainText('Not tested');

  await page.getByLabel('For their own records').fill('sales,');
  await page.getByRole('heading', { name: 'Access' }).click();
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('button', { name: "Return to the manifest's roles" })).toBeVisible();
  expect(await me.get('/admin/apps/fees')).toMatchObject({
    permissions: [{ grant: { sales: 'self', 'tenant.member': 'all' } }],
  });

  await page.getByRole('button', { name: 'Update the manifest' }).click();
  await offer({ ...manifest, version: '2', entities: [{ ...manifest.entities[0], context: { redact: [] } }] });
  await expect(page.locator('.difference', { hasText: 'entities.fee.context.redact' }).locator('del')).toContainText(
    'iban',
  );
  await page.getByRole('button', { name: 'Accept this version' }).click();
  await expect(page.getByRole('region', { name: 'Versions' }).locator('summary')).toHaveCount(2);
  await expectAccessible(page);
  await page.setViewportSize({ width: 390, height: 1400 });
  await expectNoSidewaysScrolling(page);
});
