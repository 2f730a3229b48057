import { defineText } from '../i18n';

const en = {
  app: 'App',
  back: 'Back to the workbench',
  close: 'Close the app',
  noApp: 'There is no such app, or it is not open to you',
  noPage: 'The app has no such page',
  sameHost: "This app has Countersign's own host name, and cannot be opened here",
  isNew: 'This app was added after the page was loaded.',
  reload: 'Reload',
  openIn: 'Open in {{app}}',
  reviewIn: 'Review in {{app}}',
  beside: 'The open app',
  share: 'Tell the assistant which page and records I have open',
  withheld: 'hidden from the assistant',
  formOpen: 'unsaved form',
  selected_one: '{{count}} record selected',
  selected_other: '{{count}} records selected',
  fill: {
    title_one: '{{count}} value for the form “{{title}}”',
    title_other: '{{count}} values for the form “{{title}}”',
    notSaved: 'Nothing is saved until you check the form and save it yourself.',
    closed: 'That form is no longer open. The assistant saved nothing.',
    now: 'Fill in',
    again: 'Fill in again',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    app: typeof en;
  }
}

export const useAppText = defineText('app', en, {
  app: '应用',
  back: '返回工作台',
  close: '关闭应用',
  noApp: '没有这个应用，或它未向你开放',
  noPage: '应用里没有这个页面',
  sameHost: '这个应用与 Countersign 使用同一个主机名，不能在这里打开',
  isNew: '这个应用是在页面加载之后添加的。',
  reload: '重新加载',
  openIn: '在{{app}}中打开',
  reviewIn: '在{{app}}中审阅',
  beside: '打开的应用',
  share: '让助手知道我正在看的页面和记录',
  withheld: '不告诉助手',
  formOpen: '未保存的表单',
  selected_other: '已选 {{count}} 条记录',
  fill: {
    title_other: '为表单「{{title}}」准备了 {{count}} 项内容',
    notSaved: '请核对后自己保存；在那之前不会写入。',
    closed: '这张表单已不在面板中。助手没有保存任何内容。',
    now: '填入',
    again: '重新填入',
  },
});
