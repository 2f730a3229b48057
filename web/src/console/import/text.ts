import { defineText } from '../../i18n';

const en = {
  title: 'Import into {{name}}',
  intro:
    'Swagger 2.0 or OpenAPI 3, as JSON or YAML. You see what it would do first, and everything arrives pending review.',
  drop: 'Choose a file, or drop one here',
  address: 'Or give its address',
  addressHint: 'Countersign fetches it, without credentials.',
  check: 'Check the document',
  notUtf8: '{{name}} is not UTF-8 text. Save it as UTF-8, and choose it again.',
  another: 'Choose another',
  dryRun: 'A dry run: nothing has changed yet.',
  imported: 'Imported. Nothing new can be called until you publish it.',
  elsewhere: 'The document says that the API is at {{stated}}. Calls go to the connection’s address, {{address}}.',
  tags: 'Only these tags',
  allTags: 'All tags',
  prefixes: 'Only under these paths',
  allPaths: 'All paths',
  run_one: 'Import {{count}} operation',
  run_other: 'Import {{count}} operations',
  nothing: 'Nothing to import',
  review: 'Review them',
  added: 'New',
  changed: 'Changed',
  refreshed: 'Reworded',
  unchanged: 'Unchanged',
  skipped: 'Skipped',
  problems: 'Warnings',
  changedHint:
    'Their template or schema differs. Those that are published return to review, and cannot be called meanwhile.',
  gone: 'No longer offered',
  goneHint: 'Some of the connection’s operations are not in this document. Those that are published return to review.',
  partial: 'The connection has other documents too: leave what this one lacks as it is',
  line: 'Line {{line}}',
} as const;

declare module '../../i18n' {
  interface Namespaces {
    import: typeof en;
  }
}

export const useImportText = defineText('import', en, {
  title: '导入到“{{name}}”',
  intro: '支持 Swagger 2.0 和 OpenAPI 3，JSON 或 YAML 均可。会先预演导入结果；导入的能力都处于待审核状态。',
  drop: '选择文件，或拖放到此处',
  address: '或填写文档地址',
  addressHint: '由 Countersign 获取，不携带任何凭据。',
  check: '检查文档',
  notUtf8: '{{name}} 不是 UTF-8 文本，请另存为 UTF-8 后重新选择。',
  another: '重新选择',
  dryRun: '这是预演，尚未做任何修改。',
  imported: '已导入。新能力在发布之前无法调用。',
  elsewhere: '文档中的 API 地址是 {{stated}}，实际调用将发往连接的地址 {{address}}。',
  tags: '仅导入这些标签',
  allTags: '全部标签',
  prefixes: '仅导入这些路径前缀',
  allPaths: '全部路径',
  run_other: '导入 {{count}} 项操作',
  nothing: '没有需要导入的内容',
  review: '前往审核',
  added: '新增',
  changed: '有变更',
  refreshed: '仅描述更新',
  unchanged: '无变化',
  skipped: '已跳过',
  problems: '警告',
  changedHint: '调用模板或参数结构有变化。其中已发布的将退回审核，期间无法调用。',
  gone: '已不再提供',
  goneHint: '此连接的部分操作不在这份文档中，其中已发布的将退回审核。',
  partial: '此连接还有其他文档：不处理这份文档中没有的操作',
  line: '第 {{line}} 行',
});
