import { defineText } from '../i18n';

const en = {
  title: 'Console',
  workbench: 'Back to the workbench',
} as const;

declare module '../i18n' {
  interface Namespaces {
    console: typeof en;
  }
}

export const useConsoleText = defineText('console', en, {
  title: '管理后台',
  workbench: '返回工作台',
});
