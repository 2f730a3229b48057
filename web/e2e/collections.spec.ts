import type { Page } from '@playwright/test';
import type { Field } from '../src/field/model';
import { readTyped } from '../src/field/typed';
import { toText } from '../src/api/json';
import { messages, say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';
import type { ModelRequest } from './support/model';

const button = (within: Pick<Page, 'getByRole'>, name: string) => within.getByRole('button', { name, exact: true });
const lastOf = ({ messages }: ModelRequest) => messages.at(-1)?.content ?? '';

test('values are understood as people type them, and doubtful ones are left alone', () => {
  const cases: [Partial<Field>, Record<string, string>][] = [
    [
      { type: 'money', currency: 'CNY', scale: 2 },
      {
        '1,200.50': '1200.50',
        '１２０': '120.00',
        '￥１，２００。５': '1200.50',
        '-¥.5': '-0.50',
        '007 元': '7.00',
        '12345678901234567890.01': '12345678901234567890.01',
        '1.234': '1.234',
        '1,20': '1,20',
        '0,500': '0,500',
        '1.200,50': '1.200,50',
        $5: '$5',
      },
    ],
    [{ type: 'number' }, { '1 234 567': '1234567', '1234567890123456789': '1234567890123456789', '−0': '0', ' ': '' }],
    [
      { type: 'date' },
      {
        '2027/1/5': '2027-01-05',
        '２０２７年1月5日': '2027-01-05',
        '20270105': '2027-01-05',
        '01/02/2027': '01/02/2027',
      },
    ],
  ];
  for (const [field, typings] of cases)
    for (const [typed, value] of Object.entries(typings))
      expect(toText(readTyped(field as Field, typed)), typed).toBe(value);
});

test('a collection pages, filters and sends a selection once; a question keeps its draft', async ({
  page,
  me,
  model,
}) => {
  await me.signIn('zhangwei');
  await page.goto('');
  const rows = Array.from({ length: 23 }, (_, index) => ({
    id: `${index + 1}`,
    customer: index === 0 ? '<b>远山科技</b>' : `Customer ${index + 1}`,
    amount: `${(index + 1) * 1200}.5`,
    due: '2026-12-01',
    standing: index % 3 === 1 ? 'open' : 'overdue',
    note: 'Promised to pay.',
  }));
  let id = '';
  model.will({ calls: [['ui_present', { key: 'skill:receivables:receivables', data: { rows } }]] }, (request) => {
    ({ id } = JSON.parse(lastOf(request)) as { id: string });
    return { text: 'Here they are.' };
  });
  await say(page, 'Show what I am owed');
  const card = page.getByRole('region', { name: 'Receivables' }).first();
  await expect(card.getByRole('row')).toHaveCount(21);
  await card.getByLabel('Select <b>远山科技</b>').check();
  await card.getByLabel('Select Customer 2', { exact: true }).check();
  await button(card, 'Details of <b>远山科技</b>').click();
  await expect(card).toContainText(/1,200\.50\sCNY.*Promised to pay/);
  await button(card, 'Next page').click();
  await card.getByLabel('Select Customer 22').check();
  await card.getByLabel('Filter by Standing').click();
  await page.getByRole('option', { name: 'Not yet due' }).click();
  await expect(card.getByRole('row')).toHaveCount(9);
  await expect(card.getByRole('status')).toHaveText('3 selected');
  await expectAccessible(page);

  const fields = [
    { name: 'amount', type: 'money', label: 'Promised amount', currency: 'CNY', required: true },
    { name: 'day', type: 'date', label: 'Promised day', required: true },
    { name: 'again', type: 'switch', label: 'Remind me' },
  ];
  const source = { kind: 'dynamic', definition: { title: 'Promise', fields } };
  model.will(
    { calls: [['input_request', { requestKey: 'a', reason: 'For the note.', source }]] },
    { text: 'Tell me.' },
  );
  await button(card, 'Note a follow-up (2)').dblclick();
  await expect(button(card, 'Note a follow-up (2) · sent')).toBeDisabled();
  await expect(messages(page)).toContainText('Tell me.');
  expect(model.requests.at(-1)?.messages.filter(({ content }) => content?.includes('["1","22"]'))).toHaveLength(1);

  const question = page.getByRole('region', { name: 'Promise' });
  const saved = page.waitForResponse((reply) => reply.request().postData()?.includes('1200.50') ?? false);
  await question.getByLabel('Promised amount').pressSequentially('１,２00.5');
  await saved;
  await page.setViewportSize({ width: 360, height: 740 });
  await page.reload();
  await expect(question.getByLabel('Promised amount')).toHaveValue('1200.50');
  await question.getByLabel('Promised day').fill('01/02/2027');
  await button(question, 'Answer').click();
  await expect(question.getByLabel('Promised day')).toBeFocused();
  await expect(question.getByLabel('Promised day')).toHaveAccessibleDescription(/year first/);
  await expectNoSidewaysScrolling(page);
  model.will({ calls: [['ui_update', { id, expectedRevision: 0, data: { rows: [] } }]] }, { text: 'Noted.' });
  await question.getByLabel('Promised day').fill('2027/1/5');
  await question.getByLabel('Promised day').press('Enter');
  await expect(question).toContainText('Answered');
  await expect(card).toContainText('Replaced by a newer version');
  await expect(page.getByRole('region', { name: 'Receivables' }).last()).toContainText('There are no rows.');
  expect(lastOf(model.requests.at(-2) ?? { messages: [] })).toContain(
    '{"again":false,"amount":"1200.50","day":"2027-01-05"}',
  );
});

const form = (centreType: string) => `version: 1
id: form
title: 采购申请
fields:
  - {name: urgent, type: checkbox, label: Urgent}
  - {name: why, type: textarea, label: Why so urgent, visibleWhen: {field: main.urgent, equals: true}}
  - {name: centre, type: ${centreType}, label: Cost centre, optionsFrom: {capability: office_list_todos, value: id, label: title}}
  - name: lines
    type: line-items
    label: Goods
    fields:
      - {name: what, type: text, label: What, required: true}
      - {name: price, type: money, label: Price, currency: CNY}
  - {name: quotes, type: attachments, label: Quotes, help: PDFs or photos}
  - {name: rules, type: group-toggle, label: Checks}
submit: {kind: chat, label: Send}
`;

const editor = `version: 1
id: prices
type: editor
title: Price list
fields: [{name: season, type: text, label: Season, required: true}]
rows:
  key: row
  unique: [sku]
  fields:
    - {name: sku, type: text, label: SKU, required: true}
    - {name: price, type: money, label: Price, currency: CNY}
actions: [{id: save, kind: chat, label: Save the list, scope: data, prompt: "Save {{input.rows}}", input: {rows: {from: all}}}]
`;

const cards = `version: 1
id: findings
type: collection
title: Findings
rows:
  key: id
  fields: [{name: what, type: text, label: Finding}, {name: state, type: text, label: State}, {name: file, type: text, label: File}, {name: more, type: textarea, label: More}]
  valueLabels: {state: {open: 待处理, done: 已处理}}
  location: {pathField: file}
  layout: cards
  card: {titleField: what, badgeFields: [state], metadataFields: [file]}
actions: [{id: fix, kind: chat, label: Fix, scope: row, prompt: Fix it, eligible: {field: state, notEquals: done}}]
`;

test('templates are previewed as they are typed, and a saved editor checks its rows', async ({
  page,
  me,
  admin,
  model,
}) => {
  await me.signIn('admin');
  await page.goto('console/skills/todos');
  const preview = page.getByRole('region', { name: 'Preview' });
  const text = (path: string) => page.getByRole('textbox', { name: path });
  await button(page, 'Add a form').click();
  await expect(preview.getByLabel('Subject')).toBeVisible();
  await text('forms/form.yaml').fill(form('choice'));
  await expect(page.getByRole('list', { name: 'Errors' })).toContainText('forms/form.yaml:7 type cannot be "choice"');
  await expect(preview.getByLabel('Subject')).toBeVisible();
  await text('forms/form.yaml').fill(form('select'));
  await preview.getByRole('checkbox', { name: 'Urgent' }).check();
  await expect(preview.getByLabel('Why so urgent')).toBeVisible();
  await button(preview, 'Add a line').click();
  await expect(preview.getByLabel('What')).toBeFocused();
  await button(page, 'Add a collection').click();
  await text('forms/collection.yaml').fill(cards);
  await expect(button(preview, 'Fix: Finding 1')).toBeDisabled();
  await expect(preview).toContainText('待处理');
  await expectAccessible(page);
  await text('forms/collection.yaml').fill(editor);
  await button(page, 'Save').click();
  await expect(button(page, 'Revision 2')).toBeVisible();
  await page.setViewportSize({ width: 375, height: 740 });
  await page.reload();
  await expect(text('forms/collection.yaml')).toHaveValue(editor);
  await expectNoSidewaysScrolling(page);

  await page.goto('');
  let id = '';
  const rows = [
    { row: '1', sku: 'A', price: '1', cost: 'kept' },
    { row: '2', sku: 'B' },
  ];
  model.will({ calls: [['ui_present', { key: 'skill:todos:prices', data: { rows } }]] }, (request) => {
    ({ id } = JSON.parse(lastOf(request)) as { id: string });
    return { text: 'Edit away.' };
  });
  await say(page, 'Prices');
  const dialog = page.getByRole('dialog');
  await button(page, 'Save the list').click();
  await expect(dialog).toContainText('This is required.');
  await dialog.getByLabel('Season').fill('Spring');
  await button(dialog, 'Save').click();
  await button(page, 'Edit A').click();
  await dialog.getByLabel('SKU').fill('B');
  await button(dialog, 'Save').click();
  await expect(dialog).toContainText('Another row has the same value.');
  await dialog.getByLabel('SKU').fill('C');
  await admin.post(`/collections/${id}/edits`, { revision: 1, kind: 'change', row: '1', values: { sku: 'Z' } });
  await button(dialog, 'Save').click();
  await expect(dialog).toContainText(/changed elsewhere.*SKUZ/);
  await button(dialog, 'Save mine instead').click();
  await button(page, 'Delete B').click();
  await button(dialog, 'Delete').click();
  await expect(dialog).toBeHidden();
  model.will({ text: 'Saved them.' });
  await button(page, 'Save the list').click();
  await expect(messages(page)).toContainText('Saved them.');
  expect(lastOf(model.requests.at(-1) ?? { messages: [] })).toContain(
    'Save [{"cost":"kept","price":"1.00","row":"1","sku":"C"}]',
  );
});
