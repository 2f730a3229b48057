import { defineText } from '../../i18n';

const en = {
  title: 'Connections',
  description: 'The business systems behind the gate. Nothing in them can be called until you publish it.',
  add: 'Add a connection',
  none: 'No connections yet',
  noneHint: 'Add a business system, import its OpenAPI document, and review what the assistant may call.',
  nameHint: 'What members call this system.',
  codeHint: 'It starts each capability’s code, and cannot be changed later.',
  adapter: 'Adapter',
  address: 'Address',
  addressHint: 'Every call goes to this host. A path here replaces the base path of an imported document.',
  moved_one:
    'A new address returns {{count}} published capability to review. Members cannot use it until it is published again.',
  moved_other:
    'A new address returns {{count}} published capabilities to review. Members cannot use them until they are published again.',
  newHost: 'The address names another host, so enter the credential again.',
  newHostOwn: 'The address names another host, so each member must enter their credential again.',
  auth: {
    label: 'Authentication',
    none: 'None',
    header: 'Header',
    bearer: 'Bearer',
    basic: 'Basic',
    headerName: 'Header name',
    prefix: 'Prefix',
    prefixHint: 'Optional. It is sent before the token.',
    whose: 'Whose credential',
    shared: 'One, shared',
    sharedHint: 'Every call carries the credential that you enter here.',
    own: 'Each member’s own',
    ownHint: 'Members add theirs under My account, and the system’s own permissions apply.',
    username: 'User name',
    password: 'Password',
    token: 'Token',
    identityHeader: 'Identity header',
    identityHint: 'Optional. It carries the member’s identity on this connection; a member without one is refused.',
  },
  rolesHint: 'Only members with one of these roles can use its capabilities.',
  timeout: 'Timeout in seconds',
  use: 'Use',
  test: 'Test',
  answers: 'The system answers at this address.',
  import: 'Import',
  remove: {
    title: 'Remove {{name}}?',
    effect:
      'Its credential and all its capabilities ({{total}}) go too, with their reviews. Items that wait for members can no longer be applied. The audit log stays.',
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    connections: typeof en;
  }
}

export const useConnectionText = defineText('connections', en, {
  title: '连接',
  description: '闸门之后的业务系统。其中的能力在你发布之前都无法调用。',
  add: '添加连接',
  none: '还没有连接',
  noneHint: '添加一个业务系统，导入它的 OpenAPI 文档，再审核助手可以调用哪些能力。',
  nameHint: '成员对这个系统的称呼。',
  codeHint: '作为各能力编码的前缀，添加后不能修改。',
  adapter: '适配器',
  address: '地址',
  addressHint: '所有调用都发往这台主机。地址中若带有路径，会取代导入文档中的基础路径。',
  moved_other: '更改地址后，{{count}} 项已发布的能力将退回审核，重新发布前成员无法使用。',
  newHost: '地址指向了另一台主机，请重新输入凭据。',
  newHostOwn: '地址指向了另一台主机，每位成员都需要重新输入凭据。',
  auth: {
    label: '认证方式',
    none: '无',
    header: '请求头',
    bearer: 'Bearer',
    basic: 'Basic',
    headerName: '请求头名称',
    prefix: '前缀',
    prefixHint: '可选，加在令牌之前发送。',
    whose: '使用谁的凭据',
    shared: '共用凭据',
    sharedHint: '所有调用都使用你在此填写的凭据。',
    own: '成员各自的凭据',
    ownHint: '成员在“我的账户”中自行添加，沿用业务系统自身的权限。',
    username: '用户名',
    password: '密码',
    token: '令牌',
    identityHeader: '身份请求头',
    identityHint: '可选。用于传递成员在此连接中的身份；没有身份的成员会被拒绝。',
  },
  rolesHint: '只有具备其中任一角色的成员才能使用它的能力。',
  timeout: '超时（秒）',
  use: '使用限制',
  test: '测试',
  answers: '该地址的系统有响应。',
  import: '导入',
  remove: {
    title: '移除“{{name}}”？',
    effect: '它的凭据和全部 {{total}} 项能力及审核结果将一并移除，成员待处理的相关条目将无法执行。审计日志会保留。',
  },
});
