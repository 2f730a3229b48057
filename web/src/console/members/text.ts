import { defineText } from '../../i18n';

const en = {
  title: 'Members',
  description: 'Who can sign in, with which roles, and who they are on each connection.',
  search: 'Search by name, login or role',
  add: 'Add a member',
  member: 'Member',
  you: 'You',
  name: 'Name',
  login: 'Login',
  loginHint: 'What they sign in with. It cannot be changed later.',
  rolesHint: 'Choose a role, or type a name to make one of your own.',
  identities: 'Identities',
  identitiesHint:
    'Who this member is in each business system: usually their user id or login there. Scopes and identity headers use it.',
  noConnections: 'Add a connection first.',
  attribute: {
    add: 'Add a named attribute',
    connection: 'Connection',
    name: 'Attribute, such as department',
    confirm: 'Add',
  },
  status: 'Status',
  active: 'Active',
  disabled: 'Disabled',
  test: 'Test member',
  testHint:
    'For acceptance tests. Nobody can sign in as a test member, and they never share an identity with a real one. This cannot be changed later.',
  noPassword: 'No password yet',
  disable: 'Disable this member',
  disableHint: 'They cannot sign in or call anything. Their audit entries stay.',
  ends: 'This ends {{name}}’s sign-ins, tokens, pending items and stored credentials.',
  told: 'They are told, and it goes on record.',
  ownIdentity: 'You will be signed out, and can sign in again with the same password.',
  saveAndEnd: 'Save and end their sign-ins',
  reset: {
    action: 'Reset password',
    again: 'New password link',
    title: 'Reset {{name}}’s password?',
    effect: 'Their password and any earlier link stop working at once. You get a one-time link to pass on.',
  },
  link: {
    title: 'Password link for {{name}}',
    hint: 'Give it to them alone: whoever opens it chooses the password. It works once, until {{at}}, and is not shown again.',
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    members: typeof en;
  }
}

export const useMemberText = defineText('members', en, {
  title: '成员',
  description: '谁可以登录、拥有哪些角色，以及在各个连接中的身份。',
  search: '搜索姓名、账号或角色',
  add: '添加成员',
  member: '成员',
  you: '我',
  name: '姓名',
  login: '账号',
  loginHint: '用于登录，添加后不能修改。',
  rolesHint: '选择角色，或直接输入名称来新建本组织的角色。',
  identities: '身份',
  identitiesHint: '该成员在各业务系统中是谁，通常是其在该系统中的用户 ID 或账号。数据范围和身份请求头都以此为准。',
  noConnections: '请先添加连接。',
  attribute: {
    add: '添加具名属性',
    connection: '连接',
    name: '属性名，如 department',
    confirm: '添加',
  },
  status: '状态',
  active: '正常',
  disabled: '已停用',
  test: '测试成员',
  testHint: '用于验收测试。测试成员不能登录，也不能与真实成员使用同一身份。添加后不能更改。',
  noPassword: '尚未设置密码',
  disable: '停用该成员',
  disableHint: '停用后不能登录，也不能调用任何能力；其审计记录会保留。',
  ends: '{{name}}的登录、令牌、待处理条目和已存凭据都将失效。',
  told: '本人会收到提示，此操作也会记入审计日志。',
  ownIdentity: '你将退出登录，可用原密码重新登录。',
  saveAndEnd: '保存并使其登录失效',
  reset: {
    action: '重置密码',
    again: '重新生成密码链接',
    title: '重置{{name}}的密码？',
    effect: '原密码和此前的链接立即失效。你会得到一个一次性链接，请转交本人。',
  },
  link: {
    title: '{{name}}的密码链接',
    hint: '请只交给本人：打开链接的人即可设置密码。链接只能使用一次，{{at}} 前有效，关闭后不再显示。',
  },
});
