import { defineText } from '../i18n';

const en = {
  noRows: 'There are no rows.',
  noMatch: 'No row matches.',
  rows_one: '{{count}} row',
  rows_other: '{{count}} rows',
  search: 'Search rows',
  filter: 'Filter by {{label}}',
  select: 'Select {{name}}',
  selectAll: 'Select all {{count}}',
  selected: '{{count}} selected',
  clear: 'Clear',
  previous: 'Previous page',
  next: 'Next page',
  actions: 'Actions',
  detailsOf: 'Details of {{name}}',
  copyPath: 'Copy the path',
  coverage: 'Covers:',
  sent: '{{label}} · sent',
  addRow: 'Add a row',
  edit: 'Edit',
  editValues: 'Edit details',
  editRow: 'Edit {{name}}',
  deleteRow: 'Delete {{name}}',
  overtaken: 'This was changed elsewhere while you edited it. It now reads:',
  rowGone: 'This row was deleted elsewhere while you edited it.',
  saveAnyway: 'Save mine instead',
  earlier: 'Show the earlier version',
  closed: { superseded: 'Replaced by a newer version', unavailable: 'Its skill is no longer available' },
  state: {
    incomplete: 'This result is incomplete, so its rows cannot be acted on.',
    failed: 'Making this result failed, so its rows cannot be acted on.',
    uninitialized: 'This has not been set up yet.',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    collection: typeof en;
  }
}

export const useCollectionText = defineText('collection', en, {
  noRows: '暂无数据。',
  noMatch: '没有符合条件的行。',
  rows_other: '共 {{count}} 行',
  search: '搜索',
  filter: '按{{label}}筛选',
  select: '选择 {{name}}',
  selectAll: '全选 {{count}} 行',
  selected: '已选 {{count}} 行',
  clear: '清除',
  previous: '上一页',
  next: '下一页',
  actions: '操作',
  detailsOf: '{{name}} 的详情',
  copyPath: '复制路径',
  coverage: '覆盖范围：',
  sent: '{{label}} · 已发送',
  addRow: '添加一行',
  edit: '编辑',
  editValues: '编辑基本信息',
  editRow: '编辑 {{name}}',
  deleteRow: '删除 {{name}}',
  overtaken: '在你编辑期间，此内容已在别处被修改。现在是：',
  rowGone: '在你编辑期间，此行已在别处被删除。',
  saveAnyway: '以我的为准',
  earlier: '查看旧版本',
  closed: { superseded: '已被新版本取代', unavailable: '所属技能已不可用' },
  state: {
    incomplete: '结果不完整，暂时不能对其中的行执行操作。',
    failed: '生成结果失败，不能对其中的行执行操作。',
    uninitialized: '尚未初始化。',
  },
});
