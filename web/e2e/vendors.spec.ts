import { readFileSync } from 'node:fs';
import { expectAccessible, expectNoSidewaysScrolling } from './support/checks';
import { button, dialog } from './support/console';
import { expect, test } from './support/fixtures';
import { listen } from './support/loopback';

const document = readFileSync(new URL('../../internal/system/ruoyi/ruoyitest/document.json', import.meta.url));
const user = { id: 104, username: 'wangfang', nickname: '王芳', status: 0 };

const startRuoYi = () =>
  listen((request, body, response) => {
    const path = new URL(request.url ?? '', 'http://ruoyi').pathname;
    response.setHeader('Content-Type', 'application/json');
    if (path.startsWith('/v3/')) return response.end(document);
    const data = {
      '/admin-api/system/oauth2/token': { access_token: 'a', refresh_token: 'r', expires_in: 1800 },
      '/admin-api/system/auth/get-permission-info': { user, roles: [] },
      '/admin-api/system/user/page': { list: [user, { id: 1, username: 'admin', status: 0 }], total: 2 },
      '/admin-api/system/role/page': { list: [], total: 0 },
    }[path];
    return response.end(
      JSON.stringify(body.includes('password=wrong') ? { code: 1002000000 } : { code: 0, data: data ?? null }),
    );
  });

test('an administrator syncs and imports from RuoYi, and a member signs in with its account', async ({ page, me }) => {
  const ruoyi = await startRuoYi();
  await me.signIn('admin');
  await me.post('/admin/connections', {
    code: 'oa',
    name: 'RuoYi Office',
    adapter: 'ruoyi',
    baseUrl: ruoyi.url,
    auth: { type: 'password', settings: { clientId: 'countersign', syncUsername: 'sync' } },
    secrets: { clientSecret: 'made-up-secret', syncPassword: 'made-up-password' },
    options: { signIn: 'members' },
  });
  await page.goto('console/connections');
  await button(page, 'Sync members').click();
  await button(page, 'Sync now').click();
  await expect(dialog(page).getByText('admin@oa, wangfang')).toBeVisible();
  await expect(dialog(page).getByText('nobody was disabled for being absent')).toBeVisible();
  await expectAccessible(page);
  await page.keyboard.press('Escape');

  await page
    .getByRole('region', { name: 'RuoYi Office (oa)' })
    .getByRole('button', { name: /Import/ })
    .click();
  await dialog(page).getByLabel('Module').fill('bpm');
  await button(page, 'Check the module').click();
  await button(page, 'Import 7 operations').click();
  await expect(dialog(page).getByText('agentos_bpm_todo_detail')).toBeVisible();

  await me.send('DELETE', '/sessions/current');
  await page.setViewportSize({ width: 375, height: 720 });
  await page.goto('account');
  await expect(page.getByRole('radio', { name: 'RuoYi Office' })).toBeChecked();
  await page.getByLabel('Login').fill('wangfang');
  await page.getByLabel('Password').fill('wrong');
  await page.keyboard.press('Enter');
  await expect(page.getByText('The login or password is wrong.')).toBeVisible();
  await expectNoSidewaysScrolling(page);
  await expectAccessible(page);
  await page.getByLabel('Password').fill('right');
  await page.keyboard.press('Enter');
  await expect(page.getByText('王芳 (wangfang)')).toBeVisible();
  await expect(button(page, 'Change password')).toHaveCount(0);
  await ruoyi.close();
});

test.describe(() => {
  test.use({ locale: 'zh-CN', colorScheme: 'dark' });

  test('an implementer finds that a Kingdee app login skips data permissions', async ({ page, me }) => {
    const kingdee = await listen((request, _, response) =>
      response.end(JSON.stringify(request.url?.includes('AuthService') ? { LoginResultType: 1 } : [['AR002']])),
    );
    await me.signIn('admin');
    await me.post('/admin/connections', {
      code: 'erp',
      name: '金蝶',
      adapter: 'kingdee',
      baseUrl: `${kingdee.url}/k3cloud`,
      auth: { type: 'sign', settings: { acctId: 'a', appId: 'b' } },
      secrets: { appSecret: 'made-up-secret' },
    });
    await page.goto('console/connections');
    await button(page, '检查数据权限').click();
    await page.getByLabel('单据编号或编码').fill('AR002');
    await page.getByLabel('能打开它的金蝶用户', { exact: true }).fill('李四');
    await page.getByLabel('不能打开它的金蝶用户').fill('张三');
    await page.keyboard.press('Enter');
    await expect(page.getByText('数据权限未生效：张三 也能查到 AR002。')).toBeVisible();
    await expectAccessible(page);
    await kingdee.close();
  });
});
