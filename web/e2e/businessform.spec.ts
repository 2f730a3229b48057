import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import type { Page } from '@playwright/test';
import { messages, say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';
import type { ModelRequest } from './support/model';
import { officeRows } from './support/office';

const lastTold = ({ messages }: ModelRequest) => messages.at(-1)?.content ?? '';
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });

for (const [device, width] of [
  ['desktop', 1280],
  ['phone', 375],
] as const) {
  test(`a three-step form is verified from prefill to frozen submission on a ${device}`, async ({
    page,
    context,
    product,
    me,
    model,
  }) => {
    await page.setViewportSize({ width, height: 860 });
    await me.signIn('zhangwei');
    const prefill = { itinerary: { destination: '上海' }, expenses: { amount: '120.00' } };
    model.will(
      { calls: [['forms_list', {}]] },
      (request) => ({
        calls: [['forms_present', { key: /skill:travel:travel-plan/.exec(lastTold(request))?.[0], prefill }]],
      }),
      { text: 'Please fill this in.' },
    );
    await page.goto('');
    await say(page, 'Plan my trip');
    await expect(messages(page)).toContainText('Please fill this in.');
    await expect(page.getByLabel('Destination')).toHaveValue('上海');
    await button(page, 'Next').click();
    await expect(page.getByLabel('Budget')).toHaveValue('120.00');
    await button(page, 'Next').click();
    await expect(page.getByLabel('Purpose')).toBeFocused();
    await expect(page.getByLabel('Purpose')).toHaveAttribute('aria-invalid', 'true');
    await page.getByLabel('Purpose').pressSequentially('市内');
    await button(page, 'Back').click();
    await expect(page.getByLabel('Destination')).toHaveValue('上海');
    await button(page, 'Next').click();
    await expect(page.getByLabel('Purpose')).toHaveValue('市内');

    // The draft is the server's: it outlives a crash, and a second tab goes on with it.
    await product.kill();
    await product.resume();
    const second = await context.newPage();
    await second.goto(page.url());
    await second.getByLabel('Purpose').press('End');
    await second.getByLabel('Purpose').pressSequentially('交通');
    await expect(second.getByText('Draft saved')).toBeVisible();
    await second.close();
    await page.reload();
    await expect(page.getByLabel('Purpose')).toHaveValue('市内交通');
    await button(page, 'Next').click();

    await expect(page.getByRole('group', { name: 'Your answers so far' })).toContainText(/上海.*120\.00.*市内交通/);
    await expectAccessible(page);
    await expectNoSidewaysScrolling(page);
    expect(model.requests).toHaveLength(3);
    model.will(
      (request) => ({ calls: [['forms_read_submission', { submissionId: /sub_\w+/.exec(lastTold(request))?.[0] }]] }),
      { text: 'Here is your request.' },
    );
    await page.getByLabel('All of this is right').check();
    await button(page, 'Send the plan').dblclick();
    await expect(messages(page)).toContainText('Here is your request.');
    const frozen = JSON.parse(lastTold(model.requests[4] ?? { messages: [] })) as Record<string, unknown>;
    expect([frozen.values, frozen.initialValues, frozen.touched]).toEqual([
      { ...prefill, expenses: { amount: '120.00', note: '市内交通' }, review: { confirmed: true } },
      prefill,
      { 'expenses.note': true, 'review.confirmed': true },
    ]);

    await product.kill();
    await product.resume();
    await page.reload();
    await expect(page.getByText(`Submission ${String(frozen.submissionId)}`)).toBeVisible();
    await expect(page.getByText('Budget: 120.00 CNY')).toHaveCount(1);
    expect(model.requests).toHaveLength(5);
  });
}

test('without a model, a claim is filed with searched options, lines and a receipt', async ({ page, me, admin }) => {
  await me.signIn('zhangwei');
  await page.goto('');
  await button(page, 'Fill in a form').click();
  await page.getByRole('button', { name: 'Travel claim' }).click();
  await page.getByLabel('Destination').fill('苏州');
  await page.getByRole('textbox', { name: 'Date' }).first().fill('2027/1/5');
  await page.getByLabel('Cost centre').fill('market');
  await page.getByText('市场部 Marketing').click();
  await button(page, 'Save the trip').click();
  await page.getByLabel('Purpose').fill('展会布展');
  await button(page, 'Add a line').click();
  await page.getByLabel('Item').fill('酒店');
  await page.getByLabel('Amount').fill('２１,200.5');
  const receipt = { name: '发票.pdf', mimeType: 'application/pdf', buffer: Buffer.from('%PDF-1.4') };
  await page.locator('.field-files input[multiple]').setInputFiles(receipt);
  await expect(page.getByRole('link', { name: '发票.pdf' })).toBeVisible();
  await button(page, 'Next').click();
  await page.getByLabel('All of this is right').check();
  await button(page, 'File the claim').click();

  await expect(page.locator('[data-issue=refused]')).toContainText('cannot cost more than');
  await page.getByLabel('Amount').fill('1,200.5');
  await button(page, 'Next').click();
  await page.getByLabel('All of this is right').check();
  await page.emulateMedia({ colorScheme: 'dark' });
  await expectAccessible(page);
  await button(page, 'File the claim').click();
  await expect(page.getByText('The business system has accepted it.')).toBeVisible();
  expect((await officeRows(admin)).filter((row) => row.includes('展会布展'))).toEqual([
    expect.stringContaining('¥1200.50'),
  ]);
  await page.setViewportSize({ width: 375, height: 800 });
  await expectNoSidewaysScrolling(page);
});

const withCard = `version: 1
id: taxi
title: Taxi fare
steps:
  - id: fare
    title: Fare
    fields:
      - {name: title, type: text, label: Route, required: true}
      - {name: amount, type: money, label: Fare, currency: CNY, required: true}
    next:
      {kind: operation, label: File it, operation: office_create_expense, recovery: manual,
       input: {title: {from: steps.fare.title}, amount: {from: steps.fare.amount}, category: {value: travel}}}
  - {id: last, title: Last, fields: [{name: note, type: text, label: Note}]}
submit: {kind: chat, label: Tell the assistant}`;

test('two tabs merge their edits, a fixed value opens a card, and a form can be cancelled', async ({
  page,
  context,
  me,
  admin,
}) => {
  const prompt = ['```amble-form', withCard, '```'].join('\n');
  await admin.post('/admin/skills', { code: 'taxi', name: 'Taxi', capabilities: ['office_create_expense'], prompt });
  await me.signIn('zhangwei');
  const { id } = await me.post<{ id: string }>('/conversations', {});
  await me.post(`/conversations/${id}/forms`, { key: 'skill:taxi:taxi' });
  const other = await context.newPage();
  for (const tab of [page, other]) await tab.goto(`conversations/${id}`);
  await expect(page.getByLabel('Route')).toBeVisible();
  await expect(page.getByText('No model is set up')).toBeVisible(); // the general agent is not taken for a lost one
  await other.getByLabel('Route').fill('去机场');
  await expect(other.getByText('Draft saved')).toBeVisible();
  await other.close();
  await page.getByRole('textbox', { name: 'Fare' }).fill('88');
  await expect(page.getByLabel('Route')).toHaveValue('去机场');
  await expect(page.getByText('Draft saved')).toBeVisible();

  await button(page, 'File it').click();
  await expect(page.getByText('once the card below is settled')).toBeVisible();
  const filed = async () => (await officeRows(admin)).filter((row) => row.includes('去机场'));
  expect(await filed()).toEqual([]);
  await page
    .locator('.item')
    .getByRole('button', { name: /^(Apply|Confirm)/ })
    .click();
  await button(page, 'Tell the assistant').click();
  await expect(page.getByRole('dialog')).toContainText('88.00');
  await button(page, 'Cancel').click();
  await button(page, 'Cancel form').click();
  await button(page, 'Cancel the form').click();
  await expect(page.getByText('has not been undone')).toBeVisible();
  expect(await filed()).toHaveLength(1);
});

test.describe('in Chinese, on a phone', () => {
  test.use({ locale: 'zh-CN', viewport: { width: 360, height: 740 } });

  test('an MCP client links to a form, and reads what the member sends', async ({ page, product, me }) => {
    await me.signIn('zhangwei');
    const { token } = await me.post<{ token: string }>('/tokens', { name: 'Agent' });
    const client = new Client({ name: 'test', version: '1' });
    const requestInit = { headers: { Authorization: `Bearer ${token}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL('mcp', product.url), { requestInit }));
    async function call(name: string, input: Record<string, unknown>) {
      const [content] = (await client.callTool({ name, arguments: input })).content;
      return JSON.parse(content?.type === 'text' ? content.text : '') as Record<string, unknown>;
    }
    const prefill = { itinerary: { destination: '上海' }, expenses: { note: '拜访客户' } };
    const { id, url } = await call('forms_present', { key: 'skill:travel:travel-plan', prefill });

    await page.goto(String(url));
    await expect(page.getByLabel('目的地')).toHaveValue('上海');
    await button(page, '下一步').click();
    await page.getByLabel('预算').fill('１,２００.５');
    await button(page, '下一步').click();
    await page.getByRole('checkbox').check();
    await expectAccessible(page);
    await expectNoSidewaysScrolling(page);
    await page.locator('button[type=submit]').click();
    await expect(page.getByText('智能体现在可以读取')).toBeVisible();
    const { submissionId } = await call('countersign_form_status', { id });
    expect(await call('forms_read_submission', { submissionId })).toMatchObject({
      values: { expenses: { amount: '1200.50' } },
    });
    await client.close();
  });
});

test('an extension is imported, and its operation bound and published', async ({ page, me }) => {
  await me.signIn('admin');
  await page.goto('console/skills');
  await button(page, 'Import').click();
  await page.getByLabel('Choose a folder').setInputFiles(`${import.meta.dirname}/../../tests/testdata/extension`);
  await expect(page.getByRole('dialog')).toContainText('For forms only');
  await page.getByRole('dialog').getByRole('button', { name: 'Import', exact: true }).click();
  await page.getByRole('link', { name: 'Save a trip' }).click();
  await page.getByLabel('Connection', { exact: true }).click();
  await page.getByTitle('办公系统 Office').click();
  await page.getByLabel('Operation', { exact: true }).fill('trips');
  await page.getByTitle('POST /trips ·').click();
  await button(page, 'Bind').click();
  await expect(page.getByText(/办公系统 Office · .*2/)).toBeVisible();
  await button(page, 'Publish').click();
  await page.goto('console/skills/trip');
  await expect(page.getByText('Usable')).toBeVisible();
});
