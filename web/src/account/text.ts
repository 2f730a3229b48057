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
    authorise: 'Authorise',
    authoriseAgain: 'Authorise again',
    authorising: 'Finishing the authorisation',
  },
  mail: {
    title: 'E-mail',
    description: 'Tell me at {{email}} when items wait for me.',
    noAddress: 'Ask an administrator to add your address, to be told when items wait for you.',
  },
  rules: { title: 'Rules', description: 'Changes that you have allowed to apply without review.', open: 'My rules' },
  authenticator: {
    title: 'Authenticator',
    description: 'Its code can stand in for your password when you confirm a critical change or sign a rule.',
    ready: 'Set up',
    add: 'Set up an authenticator',
    next: 'Next',
    scan: 'Scan this with an authenticator app, or type in the key. Then give the code that it shows.',
    picture: 'QR code for an authenticator app',
    remove: 'Remove authenticator',
    removeQuestion: 'Its codes will no longer be accepted.',
  },
  agents: {
    title: 'Connected agents',
    description: 'Outside clients and tokens that read and propose as you.',
    open: 'Agents and tokens',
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
    authorise: '去授权',
    authoriseAgain: '重新授权',
    authorising: '完成授权',
  },
  mail: {
    title: '邮件通知',
    description: '有事项等我处理时，发邮件到 {{email}}。',
    noAddress: '请管理员为你填写邮箱，之后有事项待处理时会通知你。',
  },
  rules: { title: '规则', description: '你允许无需审阅即可应用的变更。', open: '我的规则' },
  authenticator: {
    title: '身份验证器',
    description: '确认关键变更或签署规则时，可以用它的动态码代替密码。',
    ready: '已设置',
    add: '设置身份验证器',
    next: '下一步',
    scan: '用身份验证器应用扫码或输入密钥，然后填写它显示的动态码。',
    picture: '供身份验证器扫描的二维码',
    remove: '移除身份验证器',
    removeQuestion: '移除后，它的动态码将不再有效。',
  },
  agents: { title: '已连接的智能体', description: '以你的身份读取和提议的外部客户端与令牌。', open: '智能体与令牌' },
});
