import { defineText } from '../i18n';

const en = {
  title: 'Confirm that it is you',
  why: {
    critical: 'This change is critical, so Countersign checks that it is still you.',
    authenticator: 'An authenticator proves who you are, so Countersign checks that it is still you.',
    rule: 'A rule acts in your name, so Countersign checks that it is still you.',
  },
  password: 'Password',
  code: 'Code from your authenticator',
  page: 'Continue to {{name}}',
  usePage: 'Use my company account',
  proved: 'That was you. You can close this window.',
  refused:
    'That did not prove that it is you. Close this window and try again, with the account that you signed in with.',
  useCode: 'Use my authenticator',
  usePassword: 'Use my password',
  submit: 'Confirm',
} as const;

declare module '../i18n' {
  interface Namespaces {
    proof: typeof en;
  }
}

export const useProofText = defineText('proof', en, {
  title: '验证身份',
  why: {
    critical: '这是关键变更，需要确认是你本人在操作。',
    authenticator: '身份验证器可用于证明你的身份，需要确认是你本人在操作。',
    rule: '规则会以你的名义写入，需要确认是你本人在操作。',
  },
  password: '密码',
  code: '身份验证器中的动态码',
  page: '前往 {{name}}',
  usePage: '改用公司账号',
  proved: '验证通过，可以关闭此窗口。',
  refused: '未能确认是你本人。请关闭此窗口，用登录时的账号重试。',
  useCode: '改用身份验证器',
  usePassword: '改用密码',
  submit: '确认',
});
