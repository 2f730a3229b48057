import { defineText } from '../i18n';

const en = {
  newConversation: 'New conversation',
  inbox: 'Inbox',
  rules: 'My rules',
  activity: 'My activity',
  console: 'Console',
} as const;

declare module '../i18n' {
  interface Namespaces {
    workbench: typeof en;
  }
}

export const useWorkbenchText = defineText('workbench', en, {
  newConversation: '新对话',
  inbox: '待我确认',
  rules: '我的规则',
  activity: '我的记录',
  console: '管理后台',
});
