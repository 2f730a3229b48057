import { defineText } from '../i18n';

const en = {
  title: 'Confirm that it is you',
  why: {
    critical: 'This change is critical, so Countersign checks that it is still you.',
    rule: 'A rule acts in your name, so Countersign checks that it is still you.',
  },
  password: 'Password',
  code: 'Code from your authenticator',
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
    rule: '规则会以你的名义写入，需要确认是你本人在操作。',
  },
  password: '密码',
  code: '身份验证器中的动态码',
  useCode: '改用身份验证器',
  usePassword: '改用密码',
  submit: '确认',
});
