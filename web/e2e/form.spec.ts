import { messages, pickCapability } from './support/chat';
import { expectAccessible } from './support/checks';
import { expect, test } from './support/fixtures';

const line = {
  type: 'object',
  required: ['price'],
  properties: { price: { type: 'number', title: 'Price' }, parts: { type: 'array', items: { $ref: '#/$defs/line' } } },
};

const entry = {
  $defs: { line },
  required: ['account', 'lines'],
  properties: {
    account: { type: 'integer', title: 'Account' },
    lines: { type: 'array', title: 'Lines', items: { $ref: '#/$defs/line' } },
    book: { type: 'integer', title: 'Book', enum: [10, 20] },
    day: { type: 'string', title: 'Day', format: 'date' },
    at: { anyOf: [{ type: 'string', format: 'date-time' }, { type: 'null' }], title: 'Moment' },
    urgent: { type: 'boolean', title: 'Urgent', default: true },
    party: { type: 'object', required: ['name'], properties: { name: { type: 'string', title: 'Party' } } },
    voucher: { type: 'string', title: 'Voucher', description: 'Such as V12.', pattern: '^V\\d+$' },
    memo: { type: 'string', title: 'Memo', maxLength: 5 },
  },
};

test.use({ timezoneId: 'America/New_York' });

test.beforeEach(({ me }) => me.signIn('lina'));

test('every digit goes from the form to the card, the system and the receipt', async ({ page, ledger, admin }) => {
  await admin.send('PUT', '/admin/settings', {
    ...(await admin.get<object>('/admin/settings')),
    timeZone: 'Asia/Shanghai',
  });
  await ledger.publish('post', 'Post an entry', {}, entry);
  await page.goto('');
  await pickCapability(page, 'Post an entry');
  const submit = page.getByRole('button', { name: 'Preview the change' });
  await page.getByRole('button', { name: 'Add to Lines' }).click();
  await page.getByLabel('Price').fill('1,200');
  await page.getByLabel('Voucher').fill('V1o');
  await submit.click();
  await expect(page.getByLabel('Account')).toBeFocused();
  await expect(page.getByLabel('Price')).toHaveAccessibleDescription(/without separators/);
  await expect(page.getByLabel('Voucher')).toHaveAccessibleDescription(/expected form\. Such as V12/);
  await expectAccessible(page);

  await page.getByLabel('Voucher').clear();
  await page.getByLabel('Account').fill('1234567890123456789');
  await page.getByLabel('Price').fill(' １２。５０');
  await page.getByLabel('Book').click();
  await page.getByTitle('20').click();
  await page.getByLabel('Day').fill('2027-03-01');
  await page.getByLabel('Moment').fill('2027-03-01T09:30');
  await page.getByRole('button', { name: 'Add to party' }).click();
  await expect(page.getByRole('textbox', { name: 'Party' })).toBeEmpty();
  await page.getByLabel('Memo').fill('too long');
  await submit.click();
  await expect(page.getByRole('dialog').getByRole('alert')).toContainText(/does not fit.*memo/);
  await page.getByLabel('Memo').clear();
  await submit.click();

  const card = page.getByRole('article', { name: 'Card' });
  await expect(card).toContainText(/1234567890123456789.*12\.50/);
  await card.getByRole('button', { name: 'Confirm' }).click();
  await card.getByText('Receipt').click();
  await expect(card.locator('.result')).toContainText('1234567890123456789');
  expect(ledger.writes).toEqual([
    '{"account":1234567890123456789,"at":"2027-03-01T09:30:00+08:00","book":20,"day":"2027-03-01","lines":[{"price":12.50}]}',
  ]);
});

test('an update empties a text only when asked to', async ({ page, ledger }) => {
  const properties = { memo: { type: 'string', title: 'Memo' }, code: { type: 'string', minLength: 1 } };
  await ledger.publish('amend', 'Amend an entry', { kind: 'update' }, { properties });
  await page.goto('');
  await pickCapability(page, 'Amend an entry');
  const empty = page.getByRole('checkbox', { name: 'Make it empty' });
  await expect(empty).toHaveAccessibleDescription('Memo');
  await empty.check();
  await expect(page.getByLabel('Memo')).toBeDisabled();
  await page.getByRole('button', { name: 'Preview the change' }).click();
  await page.getByRole('article').getByRole('button', { name: 'Confirm' }).click();
  await expect.poll(() => ledger.writes).toEqual(['{"memo":""}']);
});

test('a large result is a table that keeps its digits', async ({ page, ledger }) => {
  const rows = Array.from(
    { length: 600 },
    (_, index) => `{"id":900719925474099${String(index).padStart(4, '0')},"name":"Row ${index}"}`,
  );
  ledger.record = `{"data":{"rows":[${rows.join()}]},"total":600}`;
  await ledger.publish('find', 'Find entries', { risk: 'read' });
  await page.goto('');
  await pickCapability(page, 'Find entries');
  await page.getByRole('dialog').getByRole('button', { name: 'Read' }).click();
  await expect(messages(page).getByRole('row', { name: '9007199254740990003 Row 3' })).toBeVisible();
  await expect(messages(page)).toContainText('600 records');
  await messages(page).getByRole('button', { name: 'Show more' }).click();
  await expect(messages(page).getByText('Row 219')).toBeAttached();
});
