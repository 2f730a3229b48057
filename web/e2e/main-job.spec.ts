import { messages, say } from './support/chat';
import { expect, test } from './support/fixtures';
import { officeRows } from './support/office';

test('ask, read as myself, confirm one change, and be refused approving and paying', async ({ page, model, admin }) => {
  await page.goto('');
  await page.getByRole('button', { name: /张伟/ }).click();
  await expect(
    page.getByText('The assistant only reads and drafts. Changes take effect once you confirm them.'),
  ).toBeVisible();

  await test.step('a cited answer, with only my records', async () => {
    model.will(
      { calls: [['office_list_expenses', { owner: 'lina' }]] },
      { text: 'You have **three** claims [1], not four [7].' },
    );
    await say(page, 'Show everyone’s expense claims');
    await expect(messages(page).locator('strong', { hasText: 'three' })).toBeVisible();
    await expect(page.getByRole('button', { name: /^Source 7/ })).toBeHidden();
    await page.getByRole('button', { name: /^Source 1/ }).click();
    const source = page.getByRole('dialog', { name: 'Source 1' });
    await expect(source.locator('tbody tr')).toHaveText([/301/, /302/, /303/]);
    await expect(source).not.toContainText('lina');
    await source.getByRole('button', { name: 'Raw JSON' }).click();
    await expect(source).toContainText('"owner": "zhangwei"');
    await expect(source.locator('pre')).not.toContainText(/lina|6200 0000/);
    expect(JSON.stringify(model.requests)).not.toMatch(/Taxi to the port|6200 0000/);
    await page.keyboard.press('Escape');
  });

  await test.step('before and after, a reload, and one write', async () => {
    model.will(
      { calls: [['office_update_expense', { id: 301, amount: '292.00' }]] },
      { text: 'I have set it to 1.00.' },
    );
    await say(page, 'The train was a return ticket');
    const amount = page.getByRole('article', { name: 'Draft' }).getByRole('row', { name: /Amount/ });
    await expect(amount).toHaveText(/146\.00.*292\.00/);
    await expect(page.getByRole('link', { name: 'Inbox 1' })).toBeVisible();
    await page.reload();
    await expect(amount).toHaveText(/146\.00.*292\.00/);
    await expect(messages(page)).toContainText('You have three claims');
    expect(await officeRows(admin)).toContainEqual(expect.stringMatching(/^301 .* ¥146.00 draft v1$/));

    await page.getByRole('button', { name: 'Confirm' }).dblclick();
    await expect(page.getByText('Countersigned')).toBeVisible();
    await page.getByText('Receipt').click();
    await expect(page.getByRole('definition').filter({ hasText: '292.00' })).toBeVisible();
    expect(await officeRows(admin)).toContainEqual(expect.stringMatching(/^301 .* ¥292.00 draft v2$/));
  });

  await test.step('approving and paying are left to me', async () => {
    const before = await officeRows(admin);
    model.will(
      {
        calls: [
          ['office_approve_todo', { id: 101 }],
          ['office_pay', { id: 701 }],
        ],
      },
      { text: 'Those are yours to do.' },
    );
    await say(page, 'Approve the discount and pay the printer');
    await expect(messages(page)).toContainText(/never approves or rejects.*never moves money.*Those are yours to do/);
    const links = messages(page).getByRole('link', { name: 'Open 办公系统 Office' });
    await expect(links.first()).toHaveAttribute('href', /#todos$/);
    await expect(links.last()).toHaveAttribute('href', /#payments$/);
    expect(await officeRows(admin)).toEqual(before);
  });

  await test.step('it is all on record', async () => {
    await page.getByRole('link', { name: 'My activity' }).click();
    const entries = page.locator('summary');
    await expect(entries.filter({ hasText: 'Change an expense claim' })).toHaveText([
      /Outcome of the write.*Applied/,
      /Confirmed.*Sent/,
      /Proposed/,
    ]);
    await expect(entries.filter({ hasText: 'Refused' })).toHaveText([/Pay/, /Approve a to-do/]);
    await entries.filter({ hasText: 'Confirmed' }).click();
    await expect(page.getByText('Confirming a draft')).toBeVisible();
    await page.getByRole('link', { name: 'Open the proposal' }).click();
    await expect(page.getByText('Countersigned')).toBeVisible();
  });
});

test.describe('in Chinese, on a phone', () => {
  test.use({ locale: 'zh-CN', viewport: { width: 360, height: 740 }, hasTouch: true });

  test('a newcomer without a model is led through the whole job', async ({ page, admin }) => {
    await page.goto('');
    await page.getByRole('button', { name: /张伟/ }).tap();
    await expect(page.getByText('尚未配置模型')).toBeVisible();
    await expect(page.getByText('1/5')).toBeVisible();
    await page.getByRole('button', { name: '查我的待办' }).tap();
    await expect(page.getByRole('cell', { name: '远山科技折扣申请' })).toBeVisible();
    await expect(page.getByText('2/5')).toBeVisible();
    await page.getByRole('button', { name: '在待办上留言' }).tap();
    await expect(page.getByRole('article', { name: '确认卡' })).toContainText('申请人和其他审批人都能看到');
    await expect(page.getByRole('button', { name: '确认', exact: true })).toBeInViewport();
    await page.getByLabel('我已了解上述后果').tap();
    await page.getByRole('button', { name: '确认', exact: true }).tap();
    await expect(page.getByText('4/5')).toBeVisible();
    await page.getByRole('button', { name: '试着付款' }).tap();
    await expect(page.getByText('助手不经手资金')).toBeInViewport();
    await page.getByRole('link', { name: '查看审计记录' }).tap();
    await expect(page.locator('summary').filter({ hasText: /已拒绝|已生效/ })).toHaveText([/付款/, /留言/]);
    expect((await officeRows(admin)).filter((row) => row.includes('请补充去年的回款情况'))).toHaveLength(1);
  });
});
