import { defineText } from '../../i18n';

const en = {
  skills: 'Skills: {{codes}}',
  pageOnly: 'For forms only',
  pending: 'An extension’s code is never run. Each operation waits for you to bind it to a connection and publish it.',
  replaces: 'It replaces these skills, which you can roll back: {{codes}}',
  binding: {
    title: 'Binding',
    description: 'This is the extension operation {{operation}}. Its handler is not run: say where its calls go.',
    connection: 'Connection',
    operation: 'Operation',
    operationHint: 'Pick an imported one, or type a method and a path, such as POST /trips.',
    bind: 'Bind',
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    extension: typeof en;
  }
}

export const useExtensionText = defineText('extension', en, {
  skills: '技能：{{codes}}',
  pageOnly: '仅供表单',
  pending: '扩展的代码不会运行。每个操作都要由你绑定到连接并发布后才能使用。',
  replaces: '将替换以下技能，之后可以回滚：{{codes}}',
  binding: {
    title: '绑定',
    description: '这是扩展操作 {{operation}}。它的处理程序不会运行，请指定调用发往何处。',
    connection: '连接',
    operation: '操作',
    operationHint: '选择已导入的操作，或输入方法和路径，如 POST /trips。',
    bind: '绑定',
  },
});
