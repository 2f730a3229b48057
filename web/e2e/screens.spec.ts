import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page, Route } from '@playwright/test';
import type { components } from '../src/api/schema.gen';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { expect, test } from './support/fixtures';

type Member = components['schemas']['ManagedMember'];

/** Each route, something that shows it has loaded, and what to click to open the most of it. */
const screens: [path: string, loaded: string, opener?: string][] = [
  ['', '.starters'],
  ['conversations/:id', '.turn:has(.changes):has(.markdown pre)'],
  ['inbox', '.changes'],
  ['proposals/:id', '.item'],
  ['decide/:id', '.item'],
  ['activity', '.entry'],
  ['rules', '.empty'],
  ['connected', '.page'],
  ['account', '.holdings'],
  ['console/start', '.checklist'],
  ['console/capabilities', '.listing', '.listing th label'],
  ['console/capabilities/office_update_expense', '.review .pair', '.review-columns .page-header button'],
  ['console/connections', '.tile', '.tile .pushed'],
  ['console/apps', '.page a[href*="apps/"]'],
  ['console/apps/crm', '.section'],
  ['console/knowledge', '.section'],
  ['console/models', '.tile', '.page-header button'],
  ['console/skills', '.listing'],
  ['console/skills/travel', '.section'],
  ['console/new-skill', '.section'],
  ['console/agents', '.listing'],
  ['console/agents/office', '.section'],
  ['console/new-agent', '.section'],
  ['console/operations', '.section'],
  ['console/traces', '.listing'],
  ['console/audit', '.entry', '.entry:has(bdi:not(:empty))'],
  ['console/feedback', '.empty'],
  ['console/evals', '.page .sheet'],
  ['console/unknown', '.empty'],
  ['console/members', '.listing', '.row-link'],
  ['console/sign-in', '.page'],
  ['console/notifications', '.section'],
  ['console/settings', '.stop'],
];

/** Where links from elsewhere lead. They are opened without what a real link would bring. */
const endsOfLinks = ['setup', 'password', 'proved', 'authorize', 'account/authorised', 'apps/anything'];

/** Goes to a route as a link would, which spares loading the scripts again. */
async function visit(page: Page, path: string) {
  await page.evaluate((to) => {
    history.pushState(null, '', new URL(to, document.baseURI));
    dispatchEvent(new PopStateEvent('popstate'));
  }, path);
}

/** Leaves a screen, so that nothing of it can pass for the next. */
async function leave(page: Page, next: string) {
  await visit(page, next.startsWith('console') ? 'console/nowhere' : 'nowhere');
  await expect(page.locator('.empty .lucide-compass')).toBeVisible();
}

test('no route is missing from these tests', () => {
  const declared = (file: string, prefix: string) =>
    [...readFileSync(join(import.meta.dirname, '../src', file), 'utf8').matchAll(/path(?:: '|=")([^'"*]+)['"]/g)].map(
      ([, path = '']) => prefix + path.replace(/^:code$/, 'capabilities/:code'),
    );
  const routes = [...declared('routes.tsx', ''), ...declared('console/index.tsx', 'console/')];
  const visited = [...screens.map(([path]) => path), ...endsOfLinks, 'reference'];
  const isVisited = (route: string) => visited.some((path) => path.match(`^${route.replace(/:\w+/, '[^/]+')}$`));
  expect(routes.length).toBeGreaterThan(30);
  expect(routes.filter((route) => !isVisited(route))).toEqual([]);
});

/** A placeholder or a key in place of words. */
const unfilled = /\{\{|^(?!llama\.cpp)\w+\.\w+$/;

const wide = { width: 1280, height: 860 };
const phone = { width: 360, height: 740 };

for (const look of [
  { locale: 'en-GB', colorScheme: 'light', viewport: phone },
  { locale: 'zh-CN', colorScheme: 'dark', viewport: wide },
] as const) {
  test.describe(`${look.locale}, ${look.colorScheme}, ${look.viewport.width} px`, () => {
    test.use(look);

    test('every screen fits its width, has all its words, and axe finds nothing serious', async ({
      page,
      me,
      admin,
      model,
    }) => {
      test.slow();
      async function check(name: string, within?: string) {
        await expect(page.locator('.loading')).toHaveCount(0);
        await expectNoSidewaysScrolling(page);
        await expect(page.locator('h1, h2, button, label, summary, .note').filter({ hasText: unfilled })).toHaveCount(
          0,
        );
        await expectAccessible(page, within);
        const folder = process.env.COUNTERSIGN_SCREENSHOTS;
        if (!folder) return;
        for (const size of [look.viewport === wide ? phone : wide, look.viewport]) {
          await page.setViewportSize(size);
          await page.locator(size === wide ? '.topbar' : '.shell > .sidebar').waitFor({ state: 'detached' });
          await page.screenshot({ path: join(folder, `${look.locale}-${size.width}`, `${name}.png`) });
        }
      }
      await page.goto('');
      await expect(page.locator('.sample-member').first()).toBeVisible();
      await check('sign-in');

      const { items } = await admin.get<{ items: Member[] }>('/admin/members?q=lina');
      const [{ id, name, roles, identities }] = items as [Member];
      const profile = { name, identities, roles: [...roles, 'admin'], disabled: false };
      await admin.send('PUT', `/admin/members/${id}`, profile);
      await me.signIn('lina');
      const unbroken = 'x'.repeat(150);
      model.will(
        {
          calls: [
            ['office_list_receivables', {}],
            ['office_update_expense', { id: 401, title: unbroken }],
            ['office_delete_expense', { id: 401 }],
            ['office_pay', { id: 801 }],
          ],
        },
        {
          text: `${unbroken} [1]\n\n${'| heading '.repeat(12)}|\n${'|---'.repeat(12)}|\n${'| cell '.repeat(12)}|\n\n\`\`\`\n${unbroken}\n\`\`\``,
        },
      );
      const { id: conversation } = await me.post<{ id: string }>('/conversations', { agent: 'office' });
      await me.post(`/conversations/${conversation}/messages`, { text: unbroken });
      const proposal = (await me.propose('office_comment_on_todo', { id: 201, text: unbroken })).split('/').at(-1);

      await page.goto('nowhere');
      for (const [index, [path, loaded, opener]] of screens.entries()) {
        await test.step(`/${path}`, async () => {
          await leave(page, path);
          await visit(page, path.replace(':id', path.startsWith('conv') ? conversation : String(proposal)));
          await expect(page.locator(loaded).first()).toBeVisible();
          if (opener) await page.locator(opener).first().click();
          // The navigation is the same on the screens that follow.
          const framed = ['', 'decide/:id', 'console/start'].includes(path);
          await check(`${index + 10} ${path.replace(/\W/g, ' ')}`, framed ? undefined : 'main, [role=dialog]');
        });
      }
      for (const path of endsOfLinks) {
        await test.step(`/${path}`, async () => {
          await leave(page, path);
          await visit(page, path);
          await expect(page.locator('.note, .app-panel .empty')).toBeVisible();
          await check(path.replace(/\W/g, ' '));
        });
      }
    });
  });
}

test('every screen shows that it is loading, says why it failed, and offers to try again', async ({ page, me }) => {
  test.slow();
  await me.signIn('admin');
  let held: Route[] | undefined = [];
  const fail = (route: Route) =>
    route.fulfill({ status: 500, json: { code: 'internal', detail: '', status: 500 } }).catch(() => undefined);
  await page.route(/api\/v1\/(?!me$|server$)/, (route) => (held ? void held.push(route) : fail(route)));
  await page.goto('nowhere');
  // An empty editor has nothing to load.
  for (const [path] of screens.filter(([path]) => !path.includes('/new-'))) {
    await test.step(`/${path}`, async () => {
      await leave(page, path);
      held ??= [];
      await visit(page, path.replace(':id', 'any'));
      await expect.soft(page.locator('main .loading').first()).toBeVisible();
      const waiting = held;
      held = undefined;
      await Promise.all(waiting.map(fail));
      const failure = page.getByRole('alert').filter({ hasText: 'Something went wrong' });
      await expect.soft(failure.getByRole('button', { name: 'Try again' }).first()).toBeVisible();
    });
  }
});
