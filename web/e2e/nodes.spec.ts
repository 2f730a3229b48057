import { execFileSync } from 'node:child_process';
import { messages, say } from './support/chat';
import { expect, test } from './support/fixtures';
import { officeRows } from './support/office';
import { postgres } from './support/product';

test.skip(!postgres, 'several nodes need PostgreSQL: set COUNTERSIGN_TEST_DATABASE');
test.use({ nodes: 'two' });

test('a conversation and its draft outlive the node that was answering', async ({ page, product, model, admin }) => {
  const [first, second] = product.nodes;
  if (!first || !second) throw new Error('there are not two nodes');
  await page.goto('');
  await page.getByRole('button', { name: /张伟/ }).click();

  model.will({ calls: [['office_update_expense', { id: 301, amount: '292.00' }]] }, { text: 'Here is the draft.' });
  await say(page, 'The train was a return ticket');
  const amount = page.getByRole('article', { name: 'Draft' }).getByRole('row', { name: /Amount/ });
  await expect(amount).toHaveText(/146\.00.*292\.00/);
  await expect(messages(page)).toContainText('Here is the draft.');
  await expect(page.getByRole('button', { name: 'Stop' })).toBeHidden();
  for (const { url } of product.nodes) expect(product.proxy?.answers()).toContain(`${new URL(url).host} 200`);

  await test.step('the node dies in the middle of an answer', async () => {
    model.will({ text: 'Half an answer', rest: new Promise(() => undefined) }, { text: 'A whole answer' });
    // Past the proxy, because a turn runs where its message arrived.
    const conversation = page.url().split('/').at(-1) ?? '';
    const sent = await page.request.post(`${second.url}api/v1/conversations/${conversation}/messages`, {
      data: { text: 'Is that right?' },
    });
    expect(sent.status()).toBe(202);
    await expect(messages(page)).toContainText('Half an answer');
    await second.kill();
    await page.getByRole('button', { name: 'Try again' }).click();
    await expect(messages(page).locator('.markdown')).toHaveText([
      'Here is the draft.',
      'Half an answer',
      'A whole answer',
    ]);
  });

  await test.step('the draft is applied once, and is on record', async () => {
    expect(await officeRows(admin)).toContainEqual(expect.stringMatching(/^301 .* ¥146.00 draft v1$/));
    await page.getByRole('button', { name: 'Confirm' }).click();
    await expect(page.getByText('Countersigned')).toBeVisible();
    expect(await officeRows(admin)).toContainEqual(expect.stringMatching(/^301 .* ¥292.00 draft v2$/));
    const run = (...args: string[]) =>
      execFileSync(process.env.COUNTERSIGN_BINARY ?? '', [...args, ...product.storage], { encoding: 'utf8' });
    expect(run('audit', 'verify')).toContain('whole');
  });

  await test.step('a failure shows the id that finds it in the log', async () => {
    await say(page, 'The script has no reply to this');
    const id = messages(page).getByRole('alert').locator('code');
    await expect(id).toHaveText(/^[\da-f]{32}$/);
    expect(first.output).toMatch(new RegExp(`a turn met a fault.* trace=${await id.innerText()}`));
  });
});

test.describe('with the option that kills a node', () => {
  test.use({ nodes: 'killed' });

  test('the second node is gone once a page has loaded, and the page goes on', async ({ page, product }) => {
    const answers = () => fetch(`${product.nodes[1]?.url ?? ''}healthz`).then(Boolean, () => false);
    expect(await answers()).toBe(true);
    await page.goto('');
    await expect.poll(answers).toBe(false);
    await page.getByRole('button', { name: /张伟/ }).click();
    await expect(page.getByRole('link', { name: 'Inbox' })).toBeVisible();
  });
});
