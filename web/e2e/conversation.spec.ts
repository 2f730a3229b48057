import type { Page } from '@playwright/test';
import { composer, messages, say } from './support/chat';
import { expect, test } from './support/fixtures';
import { officeRows } from './support/office';

const never = new Promise<string>(() => undefined);

test.beforeEach(({ me }) => me.signIn('lina'));

test('hostile Markdown loads no image and runs no script', async ({ page, model, product }) => {
  const elsewhere = `${model.url}/leak`;
  model.will({
    text: [
      `![the logo](${elsewhere}.png) ![ours](${product.url}healthz) <img src="${elsewhere}" onerror="document.title='ran'">`,
      `<script>document.title='ran'</script>`,
      `[click](javascript:document.title='ran') [inbox](/inbox) [your bank](${elsewhere})`,
      '| a | b |\n|---|---|\n| 1 | 2 |',
      '**注意：**完 3~5 天或 6~8 天',
    ].join('\n\n'),
  });
  await page.goto('');
  await say(page, '<b>Hello</b>');
  await expect(messages(page).locator('strong')).toHaveText('注意：');
  await expect(messages(page).getByRole('cell')).toHaveText(['1', '2']);
  await expect(messages(page)).toContainText(/<b>Hello<\/b>.*the logo.*<script>/s);
  await expect(messages(page).locator('img, script, b, del')).toHaveCount(0);
  await expect(messages(page).getByRole('link')).toHaveText(['your bank']);
  await expect(messages(page)).toContainText(`your bank (${new URL(elsewhere).host})`);
  await expect(page).not.toHaveTitle('ran');
});

test('Enter that picks a Pinyin candidate does not send', async ({ page, model, context }) => {
  model.will({ text: '好的' });
  await page.goto('');
  await composer(page).focus();
  const keyboard = await context.newCDPSession(page);
  await keyboard.send('Input.imeSetComposition', { text: 'baoxiao', selectionStart: 7, selectionEnd: 7 });
  await keyboard.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
  await keyboard.send('Input.insertText', { text: '报销' });
  // Safari's Enter comes after the composition has ended.
  await keyboard.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 229 });
  await expect(composer(page)).toHaveValue('报销');

  await page.keyboard.press('Shift+Enter');
  await page.keyboard.insertText('多少');
  await page.keyboard.press('Enter');
  await expect(messages(page)).toContainText('好的');
  expect(model.requests).toHaveLength(1);
  expect(model.requests[0]?.messages.at(-1)?.content).toContain('报销\n多少');
});

test('an answer streams, can be stopped, and is tried again after it fails', async ({ page, model }) => {
  model.will({ text: 'The first half', rest: never }, { status: 401 }, { text: 'The whole answer' });
  await page.goto('');
  await say(page, 'Hello');
  await expect(messages(page)).toContainText('The first half');
  await page.getByRole('button', { name: 'Stop' }).click();
  await expect(messages(page)).toContainText('Stopped.');
  await page.getByRole('button', { name: 'Try again' }).click();
  await expect(page.getByRole('alert')).toContainText('does not accept the API key');
  await page.getByRole('button', { name: 'Try again' }).click();
  await expect(messages(page)).toContainText('The whole answer');
  await expect(page.getByRole('button', { name: 'Try again' })).toBeHidden();
});

test('the stream reconnects after a crash, and loses neither the answer nor unsent text', async ({
  page,
  model,
  product,
}) => {
  model.will({ text: 'Before the crash', rest: never }, { text: 'After it' });
  await page.goto('');
  await say(page, 'Hello');
  await expect(messages(page)).toContainText('Before the crash');
  await composer(page).fill('Not sent yet');
  await product.kill();
  await expect(page.getByText('Reconnecting…')).toBeVisible();
  await product.resume();
  await page.getByRole('button', { name: 'Try again' }).click();
  await expect(messages(page).locator('.markdown')).toHaveText(['Before the crash', 'After it']);
  await expect(page.getByText('Reconnecting…')).toBeHidden();
  await page.reload();
  await expect(composer(page)).toHaveValue('Not sent yet');
});

test('a message that is refused stays in the composer', async ({ page, model }) => {
  const long = 'word '.repeat(20_000);
  await page.goto('');
  await say(page, long);
  await expect(page.getByRole('alert')).toContainText(/at most \d+ characters/);
  await expect(composer(page)).toHaveValue(long);
  expect(model.requests).toEqual([]);
});

test('a conversation is renamed and deleted', async ({ page, product }) => {
  await page.goto('');
  await page.getByRole('button', { name: 'Show my to-dos' }).click();
  await page.getByRole('button', { name: 'Rename' }).click();
  await page.getByLabel('Title').fill('Monday');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('link', { name: 'Monday' })).toBeVisible();
  const address = page.url();

  await page.getByRole('button', { name: 'Delete conversation' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await expect(page).toHaveURL(({ href }) => href === product.url || `${href}/` === product.url);
  await expect(page.getByRole('link', { name: 'Monday' })).toBeHidden();
  await page.goto(address);
  await expect(page.getByText('There is no page at this address')).toBeVisible();
});

test('“confirm all” leaves a high-impact item to be confirmed by itself', async ({ page, model, admin }) => {
  const { review } = await admin.get<{ review: object }>('/admin/capabilities/office_update_expense');
  await admin.post('/admin/reviews', {
    verdicts: [{ code: 'office_update_expense', status: 'published', review: { ...review, impact: 'high' } }],
  });
  model.will(
    {
      calls: [
        ['office_update_receivable', { id: 601, note: 'Called' }],
        ['office_update_expense', { id: 401, amount: '1.00' }],
        ['office_update_receivable', { id: 602, note: 'Wrote' }],
      ],
    },
    { text: 'Three items wait.' },
  );
  await page.goto('');
  await say(page, 'Tidy up');
  await page.getByRole('button', { name: 'Confirm the 2 low-impact items' }).click();
  await expect(page.getByText('Countersigned')).toHaveCount(2);
  expect(await officeRows(admin)).toContainEqual(expect.stringMatching(/^401 .* v1$/));
  await page.getByRole('group', { name: 'Change an expense claim' }).getByRole('button', { name: 'Confirm' }).click();
  await expect(page.getByText('Countersigned')).toHaveCount(3);
});

test('typing below 500 messages leaves them untouched', async ({ page, me, model }) => {
  const { id } = await me.post<{ id: string }>('/conversations', { agent: 'office' });
  for (let turn = 1; turn <= 250; turn++) {
    model.will({ text: `Answer **${turn}**\n\n| a | b |\n|---|---|\n| 1 | 2 |` });
    await me.post(`/conversations/${id}/messages`, { text: `Question ${turn}` });
    await expect.poll(() => me.get(`/conversations/${id}`), { intervals: [2] }).not.toHaveProperty('turn');
  }
  await page.goto(`conversations/${id}`);
  await expect(page.getByText('Answer 250')).toBeInViewport();
  const earlier = page.getByText('Show earlier messages');
  while (await earlier.isVisible()) await earlier.click();
  await expect(page.locator('.markdown')).toHaveCount(250);

  // React gives an element new props whenever its component renders, even if nothing on the page changes.
  const rendered = await page.evaluateHandle(() => {
    const propsOf = (element: Element): unknown =>
      Object.entries(element).find(([key]) => key.startsWith('__reactProps'))?.[1];
    const before = new Map([...document.querySelectorAll('main *')].map((element) => [element, propsOf(element)]));
    return (selector: string) =>
      [...document.querySelectorAll(selector)].filter((element) => propsOf(element) !== before.get(element)).length;
  });
  const long = await costOfKey(page);
  expect(await rendered.evaluate((count) => count('.composer-box'))).toBe(1);
  expect(await rendered.evaluate((count) => count('.turn, .turn *'))).toBe(0);

  await page.goto(`conversations/${(await me.post<{ id: string }>('/conversations', { agent: 'office' })).id}`);
  console.log(`a keystroke below 500 messages: ${long}; below none: ${await costOfKey(page)}`);
});

/** Types a sentence, and gives the processor time that each key took. */
async function costOfKey(page: Page) {
  const sentence = 'One more question about these claims';
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Performance.enable', { timeDomain: 'threadTicks' });
  const spent = async () =>
    new Map((await devTools.send('Performance.getMetrics')).metrics.map(({ name, value }) => [name, value]));
  await composer(page).fill('So: ');
  const before = await spent();
  await page.keyboard.type(sentence);
  const after = await spent();
  await expect(composer(page)).toHaveValue(`So: ${sentence}`);
  const each = (name: string) =>
    ((((after.get(name) ?? 0) - (before.get(name) ?? 0)) * 1000) / sentence.length).toFixed(1);
  return `${each('ScriptDuration')} ms of script, ${each('TaskDuration')} ms in all`;
}
