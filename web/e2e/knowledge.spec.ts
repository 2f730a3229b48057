import { composer, messages, say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';
import { listen } from './support/loopback';

const file = (name: string, text: string) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) });

test('an uploaded document is indexed and cited, and found only with its role', async ({ page, me, model }) => {
  await me.signIn('admin');
  await page.goto('console/knowledge');
  await page.getByRole('button', { name: 'Upload documents' }).click();
  await page
    .getByLabel('Drop files here')
    .setInputFiles([
      file('折扣.md', '# 销售政策\n## 折扣权限\n销售经理最多可给 12.5% 的折扣。'),
      file('坏.docx', 'no'),
    ]);
  await page.getByRole('combobox', { name: 'Who finds it' }).fill('sales,');
  await page.getByRole('button', { name: 'Upload', exact: true }).press('Enter');
  await expect(page.getByRole('row', { name: '折扣.md' })).toContainText(/Ready\s*sales/);
  await expect(page.getByRole('row', { name: '坏.docx' })).toContainText('is damaged');
  await expectAccessible(page);

  const ask = async (login: string, answer: string) => {
    await me.signIn(login);
    await page.goto('');
    model.will({ calls: [['knowledge_search', { query: '折扣权限' }]] }, { text: answer });
    await say(page, '我能给多少折扣？');
    await expect(page.getByRole('group', { name: 'Sources' })).toBeVisible();
    return model.requests.at(-1)?.messages.at(-1)?.content;
  };
  expect(await ask('zhangwei', '最多 12.5% [1.1]')).toContain('12.5%');
  await messages(page).getByRole('button', { name: /1\.1/ }).click();
  await expect(page.getByRole('article', { name: '折扣.md · 销售政策 › 折扣权限' })).toContainText(/Cited.*12\.5%/);
  expect(await ask('lina', '没有找到。')).toContain('"passages":[]');
});

test('an attachment reaches the model, and one that cannot be read loses nothing', async ({ page, me, model }) => {
  await page.setViewportSize({ width: 375, height: 700 });
  await me.signIn('zhangwei');
  await page.goto('');
  await page
    .locator('input[type=file]')
    .setInputFiles([file('quote.csv', 'part,price\nbolt,9007199254740993'), file('blank.txt', ' ')]);
  await say(page, 'What does a bolt cost?');
  await expect(page.getByRole('alert')).toHaveText('blank.txt holds no text. Choose another file.');
  await expect(composer(page)).toHaveValue('What does a bolt cost?');

  model.will({ text: 'See the quote [1.1].' });
  await page.getByRole('button', { name: 'Leave out blank.txt' }).click();
  await page.getByRole('button', { name: 'Send' }).click();
  await messages(page).getByRole('button', { name: /1\.1/ }).click();
  await expect(page.getByRole('article', { name: 'quote.csv · rows 2' })).toContainText('9007199254740993');
  expect(model.requests[0]?.messages.at(-1)?.content).toContain('| bolt | 9007199254740993 |');
  await expectNoSidewaysScrolling(page);
});

test('web search is off until it is switched on, and the demo searches its policy', async ({ page, me }) => {
  const server = await listen((_, __, response) => {
    response.end('{"results":[{"url":"https://rates.example/","title":"Rates","content":"7.1234"}]}');
  });
  await me.signIn('admin');
  await page.goto('console/settings');
  await expect(page.getByRole('switch', { name: 'Web search' })).not.toBeChecked();
  await page.getByLabel('SearXNG address').fill(server.url);
  await page.getByRole('button', { name: 'Save and switch on' }).click();
  await expect(page.getByRole('switch', { name: 'Web search' })).toBeChecked();
  expect(await me.post('/capabilities/web_search/call', { arguments: { query: 'rates' } })).toEqual({
    result: { results: [{ title: 'Rates', url: 'https://rates.example/', snippet: '7.1234' }] },
  });
  await server.close();

  await page.goto('');
  await page.getByRole('button', { name: 'Look up the hotel limit' }).click();
  await expect(page.getByRole('article', { name: 'Hotel limits' }).getByRole('row', { name: 'Beijing' })).toContainText(
    '550.00',
  );
});
