import { say } from './support/chat';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';

test('the assistant shows tables, charts and key figures made from what it read', async ({
  page,
  me,
  admin,
  model,
}) => {
  await admin.send('PUT', '/admin/settings', { ...(await admin.get<object>('/admin/settings')), components: true });
  await me.signIn('zhangwei');
  await page.goto('');
  const show = (kind: string, ...columns: object[]): [string, object] => [
    '_show',
    { kind, title: `<b>${kind}</b>`, source: 1, columns },
  ];
  const [customer, amount] = [{ field: 'customer' }, { field: 'amount', label: 'Owed' }];
  model.will(
    { calls: [['office_list_receivables', {}]] },
    {
      calls: [
        show('figures', amount, { aggregate: 'count' }),
        show('bar', customer, amount),
        show('line', { field: 'due' }, amount),
        show('pie', customer, amount),
        show('table', customer, amount, { field: 'contactPhone' }),
      ],
    },
    { text: 'That is all.' },
  );
  await say(page, 'Chart what I am owed');
  const figure = (kind: string) => page.getByRole('figure', { name: `<b>${kind}</b>` });
  await expect(figure('figures')).toContainText(/Owed183,400\.50count3.*sum of amount, count · from 3 records/);
  await expect(figure('bar')).toContainText('45,600.50');
  await expect(figure('pie')).toContainText('69.8%');
  await expect(figure('line').getByRole('cell')).toHaveText([/128,000\.00/, /45,600\.50/, /9,800\.00/]);
  await expect(figure('table').getByRole('row').nth(1)).toHaveText('远山科技128000.00[redacted]');
  await expectAccessible(page);
  await page.setViewportSize({ width: 360, height: 740 });
  await expectNoSidewaysScrolling(page);
});
