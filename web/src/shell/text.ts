import { defineText } from '../i18n';

const en = {
  skip: 'Skip to content',
  navigation: 'Navigation',
  openNavigation: 'Open navigation',
  account: 'My account',
  signOut: 'Sign out',
  language: 'Language',
  theme: {
    label: 'Theme',
    light: 'Light',
    dark: 'Dark',
    system: 'System',
  },
  notice: {
    password_reset: '{{by}} reset your password on {{at}}.',
    identity_changed: '{{by}} changed who you are on a connection on {{at}}.',
    someone: 'An administrator',
    effect:
      'Your sign-ins, tokens, pending items and stored credentials were ended. If you did not expect this, tell your organisation.',
    dismiss: 'I understand',
  },
  writesStopped: 'An administrator has stopped all writes. You can still read.',
  notFound: 'There is no page at this address',
  home: 'Go to the workbench',
  broken: 'This page could not be shown',
  brokenHint: 'Countersign may have been updated since you opened it.',
  reload: 'Reload',
} as const;

declare module '../i18n' {
  interface Namespaces {
    shell: typeof en;
  }
}

export const useShellText = defineText('shell', en, {
  skip: '跳到主要内容',
  navigation: '导航',
  openNavigation: '打开导航',
  account: '我的账户',
  signOut: '退出登录',
  language: '语言',
  theme: {
    label: '外观',
    light: '浅色',
    dark: '深色',
    system: '跟随系统',
  },
  notice: {
    password_reset: '{{by}}于 {{at}} 重置了你的密码。',
    identity_changed: '{{by}}于 {{at}} 修改了你在连接中的身份。',
    someone: '管理员',
    effect: '你此前的登录、令牌、待处理条目和已存凭据均已失效。如果你对此不知情，请向所在组织反映。',
    dismiss: '我知道了',
  },
  writesStopped: '管理员已停止所有写入，读取不受影响。',
  notFound: '此地址没有对应的页面',
  home: '回到工作台',
  broken: '页面无法显示',
  brokenHint: 'Countersign 可能在你打开页面之后更新过。',
  reload: '重新加载',
});
