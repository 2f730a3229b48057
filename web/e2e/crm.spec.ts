// The sample CRM's own pages. What they have to do with the assistant is in apps.spec.ts.
import type { Page } from '@playwright/test';
import { proposalPath, type Api } from './support/api';
import { expect, test } from './support/fixtures';

const crm = (page: Page) => page.frameLocator('iframe');

async function applyAs(member: Api, input: object) {
  const path = proposalPath(await member.propose('crm_updateAccount', input));
  const { items } = await member.get<{ items: { id: string; revision: number }[] }>(path);
  await member.post(`${path}/apply`, { items: items.map(({ id, revision }) => ({ id, revision })) });
}

// Chromium logs each refusal by the CRM, which its pages are there to handle.
test.use({ otherOrigins: /^http:\/\/crm\.localhost:\d+\/api\/ops\// });

test("the CRM's buttons run the same commands, and save nothing over a newer record", async ({ page, me, admin }) => {
  await me.signIn('zhangwei');
  await page.goto('apps/crm/account?status=lead');
  await expect(crm(page).getByRole('row').getByRole('link')).toHaveText(['远山家具', 'Maple Paper']);

  await crm(page).getByRole('link', { name: 'Add a customer' }).click();
  await crm(page).getByLabel('Name', { exact: true }).fill('Maple Paper');
  await crm(page).getByRole('button', { name: 'Save' }).click();
  await expect(crm(page).getByRole('alert')).toHaveText('There is already a customer called “Maple Paper”.');
  await crm(page).getByLabel('Name', { exact: true }).fill('<b>Birch</b> & Co');
  await crm(page).getByRole('button', { name: 'Save' }).click();
  await expect(crm(page).getByRole('heading', { level: 1 })).toHaveText('<b>Birch</b> & Co');
  await expect(crm(page).getByLabel('Owner')).toHaveValue('zhangwei');

  await page.goto('apps/crm/account/c3');
  await crm(page).getByLabel('City').fill('东莞');
  await applyAs(admin, { id: 'c3', city: '中山' });
  await crm(page).getByRole('button', { name: 'Save' }).click();
  await expect(crm(page).getByRole('alert')).toContainText('The record has changed');
  await crm(page).getByRole('link', { name: 'Cancel' }).click();
  await expect(crm(page).getByLabel('City')).toHaveValue('中山');

  await crm(page).getByRole('button', { name: 'Delete' }).click();
  await expect(crm(page).getByRole('dialog')).toContainText('Also cancels its visits (2)');
  await crm(page).getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await expect(crm(page).getByRole('row')).toHaveCount(9);
  await expect(crm(page).getByText('远山家具')).toHaveCount(0);
});

test.describe('in Chinese', () => {
  test.use({ locale: 'zh-CN' });

  test('drafts are edited and discarded in the CRM, and applied in Countersign', async ({ page, me, admin }) => {
    await me.signIn('zhangwei');
    await me.propose('crm_updateAccount', { id: 'c1', owner: 'chenjing', phone: '13900139001' });
    const limit = await me.propose('crm_setCreditLimit', { id: 'c2', creditLimit: 9000000 });
    const overtaken = proposalPath(await me.propose('crm_updateAccount', { id: 'c6', status: 'lead' }));
    await applyAs(admin, { id: 'c6', city: '北京' });
    const { items } = await me.get<{ items: { id: string; revision: number }[] }>(overtaken);
    await me.post(`${overtaken}/apply`, { items: items.map(({ id, revision }) => ({ id, revision })) });

    await page.goto('apps/crm/route/drafts');
    const item = (name: string) => crm(page).getByRole('article').filter({ hasText: name });
    await expect(item('云栖茶业')).toContainText('原为 张伟');
    await expect(item('云栖茶业').getByLabel('电话')).toBeDisabled();
    await item('北辰物流').getByRole('button', { name: '重新预演' }).click();
    await expect(item('北辰物流')).toContainText('待审阅');
    await item('云栖茶业').getByRole('button', { name: '放弃' }).click();
    await expect(crm(page).getByRole('article')).toHaveCount(2);

    const apply = item('青禾食品').getByRole('button', { name: '去 Countersign 应用' });
    await item('青禾食品').getByLabel('信用额度').fill('1.005');
    await apply.click();
    await expect(item('青禾食品').getByRole('alert')).toContainText('最多两位小数');
    await item('青禾食品').getByLabel('信用额度').fill('95000.1');
    await apply.click();
    await expect(page).toHaveURL(limit);
    expect(await me.get(proposalPath(limit))).toMatchObject({
      items: [{ state: 'pending', input: { creditLimit: 9500010 } }],
    });
  });
});
