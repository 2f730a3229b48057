import { defineText } from '../../i18n';

const en = {
  module: {
    label: 'Module',
    hint: 'The word after /admin-api/ in its paths. Import and review one at a time.',
    check: 'Check the module',
    or: 'or, if the server does not describe itself',
  },
  sync: {
    title: 'Sync members',
    intro:
      'Every hour, {{account}} reads RuoYi’s users. Joiners become members, names, roles and managers follow RuoYi, and leavers are disabled within two minutes.',
    noAccount: 'Edit the connection, and give it an account for syncing members.',
    run: 'Sync now',
    added: 'Added',
    updated: 'Updated',
    left: 'Left',
    unchanged: 'Unchanged',
    incomplete:
      'The list may lack people, so nobody was disabled for being absent. The account needs a role whose data scope is all.',
    noRoles: 'The account may not read users’ roles, so those follow at each member’s next sign-in.',
    conflict: 'An account was left out.',
  },
  check: {
    title: 'Check data permissions',
    intro:
      'On some sites an app login skips a user’s data permissions. Pick a record that one user can open in Kingdee and another cannot. Countersign asks for it as each of them, and shows you none of its contents.',
    form: 'Form id',
    number: 'Number of the record',
    allowed: 'A Kingdee user who can open it',
    barred: 'A Kingdee user who cannot',
    run: 'Check',
    held: 'Permissions hold for {{form}}: {{barred}} is not shown {{number}}.',
    skipped:
      'Permissions are skipped: {{barred}} is shown {{number}}. Keep this form’s capabilities to the scope self or team, or have members use their own passwords.',
    unclear: 'Nothing is shown to either, which proves nothing. Check the number, and that {{allowed}} can open it.',
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    vendors: typeof en;
  }
}

export const useVendorText = defineText('vendors', en, {
  module: {
    label: '模块',
    hint: '即接口路径中 /admin-api/ 之后的那一段。建议逐个模块导入、审核。',
    check: '检查模块',
    or: '如果服务器未开放接口文档',
  },
  sync: {
    title: '同步成员',
    intro:
      '每小时以 {{account}} 的身份读取 RuoYi 的用户：新用户成为成员，姓名、角色和上级随之更新，离职人员两分钟内即被停用。',
    noAccount: '请先编辑连接，填写同步账号。',
    run: '立即同步',
    added: '新增',
    updated: '更新',
    left: '离职',
    unchanged: '无变化',
    incomplete: '名单可能不全，因此没有停用不在名单中的成员。同步账号需要一个数据权限为“全部”的角色。',
    noRoles: '同步账号无权读取用户的角色，角色将在成员下次登录时更新。',
    conflict: '有一个账号未同步。',
  },
  check: {
    title: '检查数据权限',
    intro:
      '有些站点的应用登录不受用户数据权限的限制。请选一条记录：在金蝶里，一位用户能打开，另一位不能。Countersign 会分别以两人的身份查询，但不显示记录内容。',
    form: '业务对象标识',
    number: '单据编号或编码',
    allowed: '能打开它的金蝶用户',
    barred: '不能打开它的金蝶用户',
    run: '检查',
    held: '{{form}} 的数据权限有效：{{barred}} 查不到 {{number}}。',
    skipped: '数据权限未生效：{{barred}} 也能查到 {{number}}。请把相关能力限定为本人或团队范围，或改用成员各自的密码。',
    unclear: '两人都查不到，无法判断。请核对编号，并确认 {{allowed}} 能打开它。',
  },
});
