import type { Locator, Page } from '@playwright/test';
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

test('the first screen takes less than 450 KB', async ({ page, me }) => {
  await me.signIn('lina');
  await page.goto('');
  await expect(page.getByRole('button', { name: 'Show my to-dos' })).toBeVisible();
  await page.waitForLoadState('networkidle');
  const bytes = await page.evaluate(() =>
    performance
      .getEntries()
      .reduce((sum, entry) => sum + (entry instanceof PerformanceResourceTiming ? entry.transferSize : 0), 0),
  );
  console.log(`first screen: ${Math.round(bytes / 1000)} KB transferred`);
  expect(bytes).toBeGreaterThan(100_000);
  expect(bytes).toBeLessThan(450_000);
  const scripts = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
  expect(scripts.filter((name) => name.includes('assets/console-'))).toEqual([]);
});
