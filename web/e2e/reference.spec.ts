import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';

test('the console exports a bundle, and links to a reference of the API', async ({ page, me }) => {
  await me.signIn('admin');
  await page.goto('console/settings');
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export' }).click();
  expect((await download).suggestedFilename()).toBe('bundle.zip');
  await page.screenshot({ path: test.info().outputPath('settings.png') });

  await page.context().clearCookies();
  await page.getByRole('link', { name: 'API reference' }).click();
  await expect(page.getByRole('heading', { name: '/proposals' })).toBeVisible();
  await page.screenshot({ path: test.info().outputPath('reference.png') });
  await page.getByRole('textbox').fill('apply items');
  await page.getByText('/proposals/{id}/apply').click();
  const apply = page.locator('#apply');
  await expect(apply).toContainText(`-b cookies --json '{"items":[]}'`);
  await apply.getByText('Decision[]').click();
  await expect(apply).toContainText('revision integer required');
  await page.screenshot({ path: test.info().outputPath('operation.png') });
  await expectAccessible(page);

  await page.setViewportSize({ width: 375, height: 700 });
  await page.goto('reference#applyBundle');
  await page.reload();
  await expect(page.locator('#applyBundle').getByRole('heading', { name: 'Body' })).toBeInViewport();
  await page.screenshot({ path: test.info().outputPath('reference-phone.png') });
  await expectNoSidewaysScrolling(page);
});
