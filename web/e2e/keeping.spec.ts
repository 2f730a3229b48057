import { readFileSync } from 'node:fs';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { button, dialog } from './support/console';
import { expect, test } from './support/fixtures';

test('an administrator sets retention, erases a member’s content and exports a whole log', async ({
  page,
  me,
  admin,
}) => {
  await me.signIn('lina');
  await me.propose('office_comment_on_todo', { id: 201, text: '蓝色信封' });
  await me.signIn('admin');

  await page.goto('console/settings');
  await page.getByLabel('Days for conversations').fill('180');
  await expect(page.getByText('everything older is erased')).toBeVisible();
  await page.getByText('everything older is erased').scrollIntoViewIfNeeded();
  await page.screenshot({ path: test.info().outputPath('retention.png') });
  await button(page.locator('.action-bar'), 'Save').click();
  await expect
    .poll(() => admin.get('/admin/settings'))
    .toMatchObject({ retention: { conversationDays: 180, auditDays: 0 } });

  await page.goto('console/members');
  await button(page, '李娜 Li Na').click();
  await button(page, 'Erase content').click();
  await page.getByLabel('Type lina to confirm').fill('zhangwei');
  await page.keyboard.press('Enter');
  await expect(page.getByText('That is not this member’s login.')).toBeVisible();
  await page.screenshot({ path: test.info().outputPath('erase.png') });
  await page.getByLabel('Type lina to confirm').fill('lina');
  await button(dialog(page), 'Erase content').click();
  await expect(page.getByText('Erased. Conversations: 0. Proposals: 1.')).toBeVisible();

  await page.goto('console/audit');
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export' }).click();
  const exported = readFileSync(await (await download).path(), 'utf8');
  expect(exported).toContain('"action":"member.erase"');
  expect(exported).not.toContain('蓝色信封');
  await button(page, 'Verify the chain').click();
  await expect(page.getByText(/The chain is whole.*whose detail was erased/)).toBeVisible();
  await page.locator('summary').filter({ hasText: 'Proposed' }).click();
  await expect(page.getByText('Erased. The entry itself is unchanged.')).toBeVisible();
  await expectAccessible(page);
  await page.screenshot({ path: test.info().outputPath('audit.png') });
  await page.setViewportSize({ width: 390, height: 800 });
  await page.emulateMedia({ colorScheme: 'dark' });
  await expectNoSidewaysScrolling(page);
  await page.screenshot({ path: test.info().outputPath('audit-phone.png') });
});
