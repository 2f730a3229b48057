import { messages, say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';
import { officeRows } from './support/office';

test('overdue receivables get a reminder each after one confirmation', async ({ page, me, admin }) => {
  const reminders = async () => (await officeRows(admin)).filter((row) => row.includes('到期 due'));
  await me.signIn('zhangwei');
  await page.goto('');
  await page.getByRole('button', { name: 'Chase overdue invoices' }).click();
  await page.getByRole('button', { name: 'See what was read' }).click();
  await expect(page.getByRole('dialog')).toContainText('45600.50');
  await page.goto('inbox');
  await expect(page.getByText('0 of 2 applied')).toBeVisible();
  await expectAccessible(page);
  expect(await reminders()).toEqual([]);
  await page.setViewportSize({ width: 375, height: 800 });
  await expectNoSidewaysScrolling(page);
  await page.getByRole('button', { name: 'Confirm all 2' }).click();
  await expect(page.getByText('Finished', { exact: true })).toBeVisible();
  expect(await reminders()).toEqual([expect.stringContaining('¥128000.00'), expect.stringContaining('¥45600.50')]);
});

test('the approval skill shows a to-do, comments once confirmed, and never approves', async ({
  page,
  me,
  admin,
  model,
}) => {
  const office = async () => (await officeRows(admin)).join('\n');
  await me.signIn('zhangwei');
  model.will(
    {
      calls: [
        ['office_list_todos', {}],
        ['office_get_todo', { id: 101 }],
      ],
    },
    {
      calls: [
        ['office_comment_on_todo', { id: 101, text: 'Send the figures.' }],
        ['office_approve_todo', { id: 101 }],
      ],
    },
    { text: 'It asks for a discount [2].' },
  );
  await page.goto('');
  await say(page, 'Look at my first to-do, ask for figures, and approve it.');
  await expect(messages(page)).toContainText('It asks for a discount');
  await expect(messages(page).locator('a[href$="#todos"]')).toBeVisible();
  expect(await office()).not.toContain('Send the figures.');
  await page.getByLabel('I have read this').check();
  await page.getByRole('button', { name: 'Confirm', exact: true }).click();
  await expect.poll(office).toContain('Send the figures.');
  expect(await office()).not.toContain('approved');
});

test('a flow built in the editor is tried, and asks for what it lacks', async ({ page, me }) => {
  await me.signIn('admin');
  await page.goto('console/skills/reminders');
  await expect(page.getByRole('link', { name: 'Export' })).toHaveText(['Export zip']);
  await page.getByRole('listitem', { name: 'Step 3' }).getByLabel('For each row of').fill('');
  await page.getByLabel('编号 No.').fill('501');
  await page.getByLabel('内容 Text').fill('');
  await page.getByRole('button', { name: 'Trial run' }).click();
  await page.getByRole('button', { name: 'Start the trial' }).click();
  await expect(page.getByRole('dialog').locator('.flow-step')).toContainText(['Done', 'Waiting', 'would be asked']);
  await page.keyboard.press('Escape');
  await page.getByRole('button', { name: 'Save', exact: true }).click();
  await expect(page.getByText('Saved', { exact: true }).first()).toBeVisible();

  await me.signIn('zhangwei');
  await page.goto('');
  await page.getByRole('button', { name: 'Run a flow' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Chase overdue invoices' }).click();
  await page.getByRole('button', { name: 'Start', exact: true }).click();
  await expect(page.getByLabel('内容 Text')).toBeVisible();
  await page.goto('inbox');
  await page.getByLabel('内容 Text').fill('Please pay.');
  await page.getByRole('button', { name: 'Continue' }).click();
  await page.getByRole('button', { name: 'Confirm', exact: true }).click();
  await expect(page.getByText('1 of 1 applied')).toBeVisible();
});
