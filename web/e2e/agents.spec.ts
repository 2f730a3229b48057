import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messages } from './support/chat';
import { expect, test } from './support/fixtures';
import { listen } from './support/loopback';
import { startModel } from './support/model';

test.use({ command: 'serve', basePath: '/assistant' });

const api = {
  openapi: '3.1.0',
  info: { title: 'Stock', version: '1' },
  paths: {
    '/stock': {
      post: {
        summary: 'Count an article',
        parameters: [{ name: 'article', in: 'query', required: true, schema: { type: 'string' } }],
        responses: { 200: { description: 'Done' } },
      },
    },
  },
};

test('below /assistant/, an agent is chosen and its starters send a message or open a form', async ({
  page,
  me,
  product,
}) => {
  const model = await startModel();
  const stock = await listen((_request, _body, response) => response.end('{}'));
  const files = {
    password: 'known to the test',
    'stock.json': JSON.stringify(api),
    'bundle.yaml': JSON.stringify({
      version: 1,
      members: [{ login: 'clerk', password: { file: 'password' } }],
      models: [{ code: 'scripted', protocol: 'openai', baseUrl: `${model.url}/v1`, model: 'scripted' }],
      connections: [{ code: 'stock', adapter: 'http', baseUrl: stock.url, openapi: 'stock.json' }],
      capabilities: [
        {
          code: 'count',
          connection: 'stock',
          operation: 'POST /stock',
          status: 'published',
          risk: 'write',
          scope: { kind: 'all' },
        },
      ],
      agents: [
        { code: 'a', name: 'Sales', prompt: 'You sell.' },
        {
          code: 'b',
          name: 'Stores',
          prompt: 'You keep the stores.',
          starters: [
            { label: { en: 'Greet' }, text: 'Good morning' },
            { label: { en: 'Count' }, capability: 'count' },
          ],
        },
      ],
    }),
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(product.data, name), text);
  await product.kill();
  await product.resume('--bundle', join(product.data, 'bundle.yaml'));
  await me.post('/sessions', { login: 'clerk', password: files.password });

  model.will({ text: 'Good morning to you' });
  await page.goto('');
  await page.getByLabel('Agent').click();
  await page.getByTitle('Stores').click();
  await page.getByRole('button', { name: 'Greet' }).click();
  await expect(messages(page)).toContainText('Good morning to you');
  expect(model.requests[0]?.messages[0]?.content).toContain('You keep the stores.');

  await page.getByRole('button', { name: 'Starters' }).click();
  await page.getByRole('button', { name: 'Count' }).click();
  await page.getByRole('textbox', { name: 'article' }).fill('Toner');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Confirm' }).click();
  await page.reload();
  await expect(page.getByText('Countersigned')).toBeVisible();
  await Promise.all([model.close(), stock.close()]);
});
