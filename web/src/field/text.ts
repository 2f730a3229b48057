import { defineText } from '../i18n';
import type { Issue } from './model';

const en = {
  choose: 'Choose',
  search: 'Search or choose',
  searching: 'Searching…',
  noOptions: 'Nothing matches',
  notSearched: 'Options are searched in a conversation',
  datePattern: 'YYYY-MM-DD',
  calendar: 'Pick from a calendar',
  allOn: 'All on',
  allOff: 'All off',
  mixed: 'Partly on',
  keepOff: 'Leave it off',
  confirm: 'It is still right',
  line: 'Line {{number}}',
  addLine: 'Add a line',
  removeLine: 'Remove line {{number}}',
  chooseFiles: 'Choose files',
  takePhoto: 'Take a photo',
  remove: 'Remove {{name}}',
  issue: {
    required: 'This is required.',
    stale: 'An earlier answer has changed. Check this again.',
    duplicate: 'Another row has the same value.',
    not_text: 'Enter some text.',
    not_number: 'Enter a number, such as 1,200.5.',
    not_integer: 'Enter a whole number.',
    not_amount: 'Enter an amount, such as 1,200.50.',
    not_date: 'Enter a real date with the year first, such as 2027-01-05.',
    not_option: 'Choose one of the options.',
    not_boolean: 'Turn this on or off.',
    not_list: 'These lines cannot be read. Remove them and enter them again.',
    not_file: 'Remove these files and upload them again.',
    not_accepted: 'Only these kinds of file are taken: {{limit}}',
    bad_lines: 'Some lines need correcting.',
    too_short: 'Enter at least {{limit}} characters.',
    too_long: 'Enter at most {{limit}} characters.',
    too_small: 'This must be at least {{limit}}.',
    too_large: 'This must be at most {{limit}}.',
    too_early: 'This must be {{limit}} or later.',
    too_late: 'This must be {{limit}} or earlier.',
    too_precise: 'This can have at most {{limit}} decimals.',
    too_few: 'Add at least {{limit}}.',
    too_many: 'There can be at most {{limit}}.',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    field: typeof en;
  }
}

export const useFieldText = defineText('field', en, {
  choose: '请选择',
  search: '搜索或选择',
  searching: '正在搜索…',
  noOptions: '没有匹配项',
  notSearched: '选项在对话中才会查询',
  datePattern: '年-月-日',
  calendar: '从日历中选择',
  allOn: '全部启用',
  allOff: '全部关闭',
  mixed: '部分启用',
  keepOff: '保持关闭',
  confirm: '确认无误',
  line: '第 {{number}} 行',
  addLine: '添加一行',
  removeLine: '删除第 {{number}} 行',
  chooseFiles: '选择文件',
  takePhoto: '拍照',
  remove: '移除 {{name}}',
  issue: {
    required: '此项必填。',
    stale: '前面的内容已修改，请重新核对此项。',
    duplicate: '与另一行的值重复。',
    not_text: '请输入文字。',
    not_number: '请输入数字，如 1,200.5。',
    not_integer: '请输入整数。',
    not_amount: '请输入金额，如 1,200.50。',
    not_date: '请输入有效日期，年份在前，如 2027-01-05。',
    not_option: '请从选项中选择。',
    not_boolean: '请选择开或关。',
    not_list: '无法读取这些行，请删除后重新填写。',
    not_file: '请移除这些文件后重新上传。',
    not_accepted: '仅接受以下类型的文件：{{limit}}',
    bad_lines: '部分行需要修改。',
    too_short: '至少输入 {{limit}} 个字符。',
    too_long: '最多输入 {{limit}} 个字符。',
    too_small: '不能小于 {{limit}}。',
    too_large: '不能大于 {{limit}}。',
    too_early: '不能早于 {{limit}}。',
    too_late: '不能晚于 {{limit}}。',
    too_precise: '最多 {{limit}} 位小数。',
    too_few: '至少需要 {{limit}} 项。',
    too_many: '最多 {{limit}} 项。',
  },
});

const isTranslated = (code: string): code is keyof typeof en.issue => Object.hasOwn(en.issue, code);

/** Returns a function that words an issue. A business system's refusal keeps its own words. */
export function useIssueWords() {
  const t = useFieldText();
  return ({ code, message, params }: Issue) =>
    isTranslated(code) ? t(`issue.${code}`, { limit: params?.limit ?? '' }) : message;
}
