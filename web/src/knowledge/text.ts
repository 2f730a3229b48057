import { defineText } from '../i18n';

const en = {
  attach: 'Attach files',
  attachment: 'Attachment',
  files: 'Chosen files',
  leaveOut: 'Leave out {{name}}',
  cited: 'Cited',
  others: 'Show the other passages',
  page: 'page {{page}}',
  sheet: 'sheet {{sheet}}',
  rows: 'rows {{rows}}',
  noPassages: 'Nothing was found in the documents that you may read.',
  noSuchPassage: 'The answer cites passage {{number}}, which this source does not have.',
  unread_one: '{{count}} page gave no text. It may be blank, or a scan.',
  unread_other: '{{count}} pages gave no text. They may be blank, or scans.',
  fromTheWeb: 'From the public web. Nobody in your organisation has checked it.',
  noPages: 'Nothing was found on the web.',
} as const;

declare module '../i18n' {
  interface Namespaces {
    knowledge: typeof en;
  }
}

export const useKnowledgeText = defineText('knowledge', en, {
  attach: '添加附件',
  attachment: '附件',
  files: '已选文件',
  leaveOut: '移除 {{name}}',
  cited: '引用的段落',
  others: '查看其余段落',
  page: '第 {{page}} 页',
  sheet: '工作表 {{sheet}}',
  rows: '第 {{rows}} 行',
  noPassages: '在你有权查看的文档中没有找到相关内容。',
  noSuchPassage: '回答引用了第 {{number}} 段，但这个来源中没有这一段。',
  unread_other: '有 {{count}} 页没有读到文字，可能是空白页或扫描页。',
  fromTheWeb: '内容来自公开网页，未经本组织核实。',
  noPages: '没有搜到相关网页。',
});
