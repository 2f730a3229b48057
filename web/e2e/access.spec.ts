import type { Locator, Page } from '@playwright/test';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';

/** Presses Tab until the target has the focus, which must be visible there. */
async function tabTo(page: Page, target: Locator, key = 'Tab') {
  await expect(target).toBeVisible();
  for (
    let presses = 0;
    presses < 40 && !(await target.evaluate((element) => element === document.activeElement));
    presses++
  )
    await page.keyboard.press(key);
  await expect(target).toBeFocused();
}

test('a change is proposed and confirmed by keyboard alone', async ({ page }) => {
  async function press(target: Locator, key?: string) {
    await tabTo(page, target, key);
    await expect(target).toHaveCSS('outline-style', 'solid');
    await page.keyboard.press('Enter');
  }
  await page.goto('');
  await press(page.getByRole('button', { name: /Li Na/ }));
  await press(page.getByRole('button', { name: 'Run a capability' }));
  await expect(page.getByLabel('Search capabilities')).toBeFocused();
  await page.keyboard.press('Escape');
  await expect(page.getByRole('button', { name: 'Run a capability' })).toBeFocused();
  await page.keyboard.press('Enter');
  await expect(page.getByLabel('Search capabilities')).toBeFocused();
  await page.keyboard.type('follow-up');
  await expect(page.locator('.offer')).toHaveCount(1);
  await press(page.locator('.offer'), 'ArrowDown');
  await tabTo(page, page.getByLabel('No.'));
  await page.keyboard.type('602');
  await tabTo(page, page.getByLabel('跟进情况 Note'));
  await page.keyboard.type('Reminded by phone');
  await press(page.getByRole('button', { name: 'Preview the change' }));
  await press(page.getByRole('button', { name: 'Confirm' }));
  await expect(page.getByText('Countersigned')).toBeVisible();
  await expect(page.getByRole('group', { name: /Fernhill|follow-up/ })).toBeFocused();
});

const looks = [
  { locale: 'en-GB', colorScheme: 'light', viewport: { width: 360, height: 740 } },
  { locale: 'zh-CN', colorScheme: 'dark', viewport: { width: 1280, height: 860 } },
] as const;

for (const look of looks) {
  test.describe(`${look.locale}, ${look.colorScheme}, ${look.viewport.width} px`, () => {
    test.use(look);

    test('every screen fits its width, and axe finds nothing serious', async ({ page, me, model }) => {
      async function check(path: string, landmark: string) {
        await page.goto(path);
        await expect(page.locator(landmark).first()).toBeVisible();
        await expectNoSidewaysScrolling(page);
        await expectAccessible(page);
      }
      await check('', '.sample-member');
      await me.signIn('lina');
      await check('', '.starters');

      const unbroken = 'x'.repeat(150);
      model.will(
        {
          calls: [
            ['office_list_receivables', {}],
            ['office_update_expense', { id: 401, title: unbroken }],
            ['office_delete_expense', { id: 401 }],
            ['office_pay', { id: 801 }],
          ],
        },
        {
          text: `${unbroken} [1]\n\n${'| heading '.repeat(12)}|\n${'|---'.repeat(12)}|\n${'| cell '.repeat(12)}|\n\n\`\`\`\n${unbroken}\n\`\`\``,
        },
      );
      const { id } = await me.post<{ id: string }>('/conversations', { agent: 'office' });
      await me.post(`/conversations/${id}/messages`, { text: unbroken });
      await check(`conversations/${id}`, '.turn:has(.changes):has(.markdown pre)');
      await check('inbox', '.changes');
      await check(await me.propose('office_comment_on_todo', { id: 201, text: unbroken }), '.item');
      await check('activity', '.entry');
      await check('account', '.holdings');
    });
  });
}

test('the first screen takes less than 450 KB', async ({ page, me }) => {
  await me.signIn('lina');
  await page.goto('');
  await expect(page.getByRole('button', { name: 'Show my to-dos' })).toBeVisible();
  const bytes = await page.evaluate(() =>
    performance
      .getEntries()
      .reduce((sum, entry) => sum + (entry instanceof PerformanceResourceTiming ? entry.encodedBodySize : 0), 0),
  );
  console.log(`first screen: ${Math.round(bytes / 1000)} KB compressed`);
  expect(bytes).toBeGreaterThan(100_000);
  expect(bytes).toBeLessThan(450_000);
});
