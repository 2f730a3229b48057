import { expect, test } from './support/fixtures';

test.beforeEach(({ me }) => me.signIn('lina'));

test('a stale item sends nothing, and can be previewed again', async ({ page, me, context }) => {
  const mine = await me.propose('office_update_expense', { id: 401, amount: '100.00' });
  await page.goto(mine);
  await expect(page.getByRole('row', { name: /Amount/ })).toHaveText(/92\.40.*100\.00/);

  const other = await context.newPage();
  await other.goto(await me.propose('office_update_expense', { id: 401, amount: '95.00' }));
  await other.getByRole('button', { name: 'Confirm' }).click();
  await expect(other.getByText('Countersigned')).toBeVisible();

  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('The record has changed since it was shown to you.')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Confirm' })).toBeHidden();
  await page.getByRole('button', { name: 'Preview again' }).click();
  await expect(page.getByRole('row', { name: /Amount/ })).toHaveText(/95\.00.*100\.00/);
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('Countersigned')).toBeVisible();
  expect(await me.post('/capabilities/office_get_expense/call', { arguments: { id: 401 } })).toMatchObject({
    result: { amount: '100.00', version: 3 },
  });
});

test('the inbox counts what waits, names the client, and keeps a history', async ({ page, me }) => {
  const { token } = await me.post<{ token: string }>('/tokens', { name: 'Desk client' });
  await me.propose('office_delete_expense', { id: 401 }, token);
  await page.goto('inbox');
  await expect(page.getByRole('link', { name: 'Inbox 1' })).toBeVisible();
  const card = page.getByRole('article', { name: 'Card' });
  await expect(card).toContainText('Proposed by “Desk client”');
  await expect(card).toContainText('Taxi to the port office');
  await expect(card).toContainText('A deleted claim cannot be restored.');

  await card.getByRole('button', { name: 'Discard' }).click();
  await expect(card).toContainText('Nothing was sent.');
  await expect(page.getByRole('link', { name: 'Inbox', exact: true })).toBeVisible();
  await page.reload();
  await expect(page.getByText('Nothing waits for you')).toBeVisible();
  await page.getByText('History').click();
  await expect(card).toContainText('Discarded');
});

test('a refused write fails in the words of the system', async ({ page, me, ledger }) => {
  await ledger.publish('post', 'Post an entry', {});
  ledger.status = 400;
  await page.goto(await me.propose('post', { memo: 'Rent' }));
  await page.getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByRole('alert')).toHaveText(/refused the request.*the period is closed.*Nothing was changed/);
});

test('an unknown outcome flags its duplicate, and is looked up or recorded', async ({ page, me, ledger }) => {
  await ledger.publish('find', 'Find an entry', { risk: 'read' });
  await ledger.publish('post', 'Post an entry', {
    recovery: { read: 'find', succeeded: { path: '$.memo', equals: { from: 'input.memo' } } },
  });
  ledger.status = 503;
  await page.goto(await me.propose('post', { memo: 'Rent' }));
  await page.getByRole('button', { name: 'Confirm' }).dblclick();
  await expect(page.getByText('Outcome unknown')).toBeVisible();
  await page.getByRole('button', { name: 'Look up' }).click();
  await expect(page.getByText('The look-up could not tell.')).toBeVisible();
  expect(ledger.writes).toHaveLength(1);

  const first = page.url();
  await page.goto(await me.propose('post', { memo: 'Rent' }));
  await expect(page.getByText('Confirming this may do it twice.')).toBeVisible();

  await page.goto(first);
  await page.getByRole('button', { name: 'Record what happened' }).click();
  await page.getByLabel('It did not take effect').check();
  await page.getByLabel('What you checked').fill('No such entry in the journal');
  await page.getByRole('button', { name: 'Record', exact: true }).click();
  await expect(page.getByText('Recorded by 李娜 Li Na: No such entry in the journal')).toBeVisible();
  await expect(page.getByRole('alert')).toContainText('The write was not executed.');
});

test('an item whose capability is withdrawn says so', async ({ page, me, admin }) => {
  const url = await me.propose('office_update_expense', { id: 401, amount: '100.00' });
  await admin.post('/admin/reviews', { verdicts: [{ code: 'office_update_expense', status: 'withdrawn' }] });
  await page.goto(url);
  await expect(page.getByText('The capability was changed or withdrawn')).toBeVisible();
  await page.getByRole('button', { name: 'Preview again' }).click();
  await expect(page.getByRole('alert')).toContainText('This capability is not published.');
});

test('someone else’s proposal is not shown', async ({ page, me }) => {
  const url = await me.propose('office_update_expense', { id: 401, amount: '100.00' });
  await me.signIn('admin');
  await page.goto(url);
  await expect(page.getByRole('alert')).toContainText('It does not exist, or it is not yours to see.');
});

test('a card spells out characters that would hide or reorder what is sent', async ({ page, me }) => {
  await page.goto(await me.propose('office_comment_on_todo', { id: 201, text: 'Pay \u202e0001' }));
  await expect(page.getByText('Pay ‹U+202E›0001')).toBeVisible();
});
