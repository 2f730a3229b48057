import { defineText } from '../i18n';

const en = {
  title: 'My account',
  appearance: {
    title: 'Language and theme',
    description: 'Kept in this browser.',
  },
  password: {
    title: 'Password',
    current: 'Current password',
    change: 'Change password',
    changed: 'Your password has been changed.',
  },
  connections: {
    title: 'Connections',
    description: 'The assistant reaches each business system as you.',
    none: 'No connection is open to you yet.',
    identity: 'You are {{identity}} there',
    shared: 'Needs no credential from you',
    stored: 'Credential stored',
    missing: 'Needs your credential',
    add: 'Add credential',
    replace: 'Replace',
    removeQuestion: 'Remove your credential for {{name}}?',
    dialog: 'Your credential for {{name}}',
    kept: 'It is stored encrypted, sent only to this system, and never shown again.',
    username: 'User name',
    password: 'Password',
    token: 'Token',
  },
  tokens: {
    title: 'Tokens',
    description: 'A token lets another client, such as an MCP client, read and propose as you. It can never confirm.',
    none: 'You have no tokens.',
    create: 'Create token',
    name: 'Name',
    nameHint: 'Cards show it as the client that proposed them.',
    kind: 'Kind',
    kinds: {
      assistant: 'Assistant token',
      admin: 'Admin token',
    },
    adminHint: 'An admin token changes configuration from scripts. It cannot act as a member.',
    lifetime: 'Expires',
    days: 'After {{count}} days',
    never: 'Never',
    created: 'Created {{at}}',
    expires: 'Expires {{at}}',
    once: 'Copy “{{name}}” now. It is shown only this once.',
    mcp: 'The address for MCP clients:',
    done: 'I have copied it',
    revoke: 'Revoke',
    revokeQuestion: 'Revoke “{{name}}”? Whatever uses it stops working at once.',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    account: typeof en;
  }
}

export const useAccountText = defineText('account', en, {
  title: '我的账户',
  appearance: {
    title: '语言与外观',
    description: '仅保存在当前浏览器中。',
  },
  password: {
    title: '密码',
    current: '当前密码',
    change: '修改密码',
    changed: '密码已修改。',
  },
  connections: {
    title: '连接',
    description: '助手以你的身份访问各个业务系统。',
    none: '还没有对你开放的连接。',
    identity: '你在其中的身份是 {{identity}}',
    shared: '无需你提供凭据',
    stored: '已保存凭据',
    missing: '需要你的凭据',
    add: '添加凭据',
    replace: '更换',
    removeQuestion: '移除你在{{name}}的凭据？',
    dialog: '你在{{name}}的凭据',
    kept: '凭据加密保存，只发送给该系统，之后不会再显示。',
    username: '用户名',
    password: '密码',
    token: '令牌',
  },
  tokens: {
    title: '令牌',
    description: '令牌让 MCP 等其他客户端以你的身份读取和提议，但永远不能确认。',
    none: '你还没有令牌。',
    create: '创建令牌',
    name: '名称',
    nameHint: '确认卡上会以此名称标明提议的来源。',
    kind: '类型',
    kinds: {
      assistant: '助手令牌',
      admin: '管理令牌',
    },
    adminHint: '管理令牌用于通过脚本修改配置，不能以成员身份操作。',
    lifetime: '有效期',
    days: '{{count}} 天',
    never: '永久',
    created: '创建于 {{at}}',
    expires: '{{at}} 过期',
    once: '请立即复制“{{name}}”，它只显示这一次。',
    mcp: 'MCP 客户端使用的地址：',
    done: '我已复制',
    revoke: '吊销',
    revokeQuestion: '吊销“{{name}}”？使用它的客户端会立即失效。',
  },
});
