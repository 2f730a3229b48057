import { defineText } from '../i18n';

const en = {
  motto: 'The assistant proposes.\nYou countersign.',
  promise: {
    read: 'It reads as you, and sees only what you may see.',
    confirm: 'Nothing changes until you confirm it.',
    record: 'Every step is on record.',
  },
  signIn: 'Sign in',
  login: 'Login',
  name: 'Name',
  password: 'Password',
  newPassword: 'New password',
  repeatPassword: 'Repeat the password',
  mismatch: 'The two passwords differ.',
  expired: 'Your sign-in has ended. Sign in to carry on where you were.',
  needsSetup: 'Nobody has been set up yet. Open the one-time link that the server printed when it started.',
  demo: 'This is the demo. Choose a sample member.',
  orPassword: 'or with a password',
  account: 'Account',
  ownAccount: 'Countersign',
  providerPage: 'Continue to {{name}}',
  providerRefused: 'That sign-in did not go through. Try again.',
  setup: {
    title: 'Create the first administrator',
    submit: 'Create and sign in',
  },
  choose: {
    title: 'Choose your password',
    submit: 'Save and sign in',
  },
  noToken: 'This link is incomplete. Copy all of it, including the part after #.',
} as const;

declare module '../i18n' {
  interface Namespaces {
    session: typeof en;
  }
}

export const useSessionText = defineText('session', en, {
  motto: '助手提议，\n由你会签。',
  promise: {
    read: '以你的身份读取，只看你有权看的数据。',
    confirm: '未经你确认，不做任何改动。',
    record: '每一步都有记录可查。',
  },
  signIn: '登录',
  login: '账号',
  name: '姓名',
  password: '密码',
  newPassword: '新密码',
  repeatPassword: '再次输入密码',
  mismatch: '两次输入的密码不一致。',
  expired: '登录已失效，重新登录后可继续刚才的操作。',
  needsSetup: '尚未创建管理员。请打开服务启动时输出的一次性链接。',
  demo: '这是演示环境，请选择一位示例成员。',
  orPassword: '或使用密码登录',
  account: '账号来源',
  ownAccount: 'Countersign',
  providerPage: '前往 {{name}} 登录',
  providerRefused: '登录未完成，请重试。',
  setup: {
    title: '创建首位管理员',
    submit: '创建并登录',
  },
  choose: {
    title: '设置你的密码',
    submit: '保存并登录',
  },
  noToken: '链接不完整，请完整复制，包括 # 之后的部分。',
});
