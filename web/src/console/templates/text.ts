import { defineText } from '../../i18n';

const en = {
  title: 'Forms and files',
  description:
    'Forms and collections are previewed as you type. The assistant reads other text files when it needs them. Scripts are never run.',
  add: { form: 'Add a form', collection: 'Add a collection', file: 'Add a file' },
  file: 'File',
  path: 'Path',
  pathHint: 'Give a path within the skill, such as references/policy.md.',
  remove: 'Remove {{path}}',
  notText: 'This file ({{size}} KB) cannot be edited here. To change it, import the folder again.',
  problems: 'Errors',
  preview: 'Preview',
  outdated: 'The preview waits until the errors are corrected.',
  none: 'The instructions declare no form or collection.',
  nothingSent: 'A preview sends and changes nothing.',
  back: 'Back',
  next: 'Next',
} as const;

declare module '../../i18n' {
  interface Namespaces {
    templates: typeof en;
  }
}

export const useTemplateText = defineText('templates', en, {
  title: '表单与文件',
  description: '表单和集合会随输入实时预览。助手会在需要时读取其他文本文件。脚本永远不会运行。',
  add: { form: '添加表单', collection: '添加集合', file: '添加文件' },
  file: '文件',
  path: '路径',
  pathHint: '请输入技能目录内的路径，如 references/policy.md。',
  remove: '移除 {{path}}',
  notText: '此文件（{{size}} KB）不能在这里编辑。如需修改，请重新导入文件夹。',
  problems: '错误',
  preview: '预览',
  outdated: '错误修正后预览才会更新。',
  none: '提示词中没有声明表单或集合。',
  nothingSent: '预览不会发送或修改任何内容。',
  back: '上一步',
  next: '下一步',
});
