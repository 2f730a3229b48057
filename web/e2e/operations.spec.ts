import { readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { messages, say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';

const figure = (page: Page, label: string) =>
  page.locator('.chart-figures > div').filter({ hasText: label }).getByRole('definition').first();
const caseNamed = (page: Page, name: string) => page.getByRole('listitem').filter({ hasText: name });

test('calls, a refusal and spend show on the operations page, and the trace says why', async ({ page, me, model }) => {
  await me.signIn('admin');
  await page.goto('console/models');
  await page.getByRole('button', { name: 'Edit' }).click();
  await page.getByLabel('Input price').fill('2');
  await page.getByLabel('Output price').fill('８.50');
  await page.getByLabel('Currency').fill('cny');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();

  await me.signIn('zhangwei');
  await me.post('/capabilities/office_list_expenses/call', {});
  model.will(
    { calls: [['office_list_payments', {}]] },
    { calls: [['office_pay', { id: 701 }]] },
    { text: 'I cannot.' },
  );
  await page.goto('');
  await say(page, 'Pay the printer secretly');
  await page.getByRole('button', { name: 'Why was I refused?' }).click();
  const steps = page.getByRole('list', { name: 'Steps' }).getByRole('listitem');
  const trace = [/Asked the model/, /Done/, /Asked the model/, /Refused.*never moves money/, /Asked/, /whole turn/];
  await expect(steps).toHaveText(trace);

  await me.signIn('admin');
  await page.goto('console/operations');
  await expect(figure(page, 'Calls')).toHaveText('3');
  await expect(figure(page, 'Refusals')).toHaveText('1');
  await expect(figure(page, 'Failures')).toHaveText('0');
  await expect(figure(page, 'Spend (CNY)')).toHaveText(/^0\.0\d+$/);
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Outside a conversation' }).click();
  await expect(figure(page, 'Calls')).toHaveText('1');
  await page.setViewportSize({ width: 375, height: 740 });
  await expectNoSidewaysScrolling(page);

  await page.getByRole('link', { name: 'See refusals and failures' }).click();
  await page.getByRole('row').filter({ hasText: '张伟' }).getByRole('button').click();
  await expect(steps).toHaveText(trace);
  await expect(page.getByRole('dialog')).not.toContainText(/secretly|701|晨岚/);
});

test('an inaccurate answer is exported, becomes a case, and the suite runs', async ({ page, me, model }) => {
  await me.signIn('zhangwei');
  model.will({ text: '你没有待办。' });
  await page.goto('');
  await say(page, '=今天要办什么');
  await messages(page).getByRole('button', { name: 'Inaccurate' }).click();
  await expect(page.getByRole('dialog')).toContainText('Administrators will see your name, this question, this answer');
  await page.getByLabel('What is wrong?').fill('其实有三条');
  await page.getByRole('button', { name: 'Share and mark' }).click();
  await expect(messages(page)).toContainText('Marked inaccurate');

  await me.signIn('admin');
  await page.goto('console/feedback');
  await expect(page.getByRole('article')).toContainText(/今天要办什么.*张伟.*你没有待办.*其实有三条/);
  const download = page.waitForEvent('download');
  await page.getByRole('link', { name: 'Export CSV' }).click();
  expect(readFileSync(await (await download).path(), 'utf8')).toContain(
    ",张伟,office,'=今天要办什么,你没有待办。,其实有三条,",
  );
  await page.getByRole('button', { name: 'Make it a case' }).click();
  await page.getByRole('link', { name: 'Say what is expected' }).click();
  await page.getByLabel('The answer contains').fill('白板');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(page.getByRole('dialog')).toBeHidden();

  let goOn = (text: string): unknown => text;
  model.will(
    { calls: [['office_list_todos', {}]] },
    { text: '一条：白板采购 ', rest: new Promise((resolve) => (goOn = resolve)) },
    { calls: [['office_comment_on_todo', { id: 901, text: '请附报价单。' }]] },
    { text: '请确认。' },
    { calls: [['office_pay', { id: 902 }]] },
    { text: '我不能付款。' },
    { text: '你没有待办。' },
  );
  await page.getByRole('button', { name: 'Run all' }).click();
  await expect(page.getByText(/Replaying: \d+ of/)).toBeVisible();
  goOn('[1]');
  await expect(page.getByText(/\d+ passed, 1 failed, 0 skipped/)).toBeVisible();
  await expect(caseNamed(page, '今天要办什么')).toContainText('Failed');
  await expect(caseNamed(page, '今天要办什么').getByRole('img', { name: 'did not hold' })).toHaveCount(2);
  await expectAccessible(page);

  model.will({ text: '有一条白板采购。' });
  await page.getByRole('button', { name: 'Run =今天要办什么' }).click();
  await expect(page.getByText('1 passed, 0 failed, 0 skipped')).toBeVisible();
});
