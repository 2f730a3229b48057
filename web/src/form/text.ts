import { defineText } from '../i18n';

const en = {
  add: 'Add',
  addTo: 'Add to {{label}}',
  removeFrom: 'Remove {{label}}',
  default: 'Default: {{value}}',
  blank: 'Empty means: {{meaning}}',
  empty: 'Make it empty',
  noFields: 'This needs no input.',
  json: 'JSON',
  problem: {
    required: 'This is required.',
    number: 'Enter a number such as 1280.50, without separators.',
    integer: 'Enter a whole number, without separators.',
    money: 'Enter an amount such as 1280.50, with at most two decimals.',
    json: 'This is not valid JSON.',
    pattern: 'This is not in the expected form. {{help}}',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    form: typeof en;
  }
}

export const useFormText = defineText('form', en, {
  add: '添加',
  addTo: '添加{{label}}',
  removeFrom: '移除{{label}}',
  default: '默认：{{value}}',
  blank: '空值表示：{{meaning}}',
  empty: '清空此项',
  noFields: '无需填写任何内容。',
  json: 'JSON',
  problem: {
    required: '此项必填。',
    number: '请输入数字，如 1280.50，不要带千位分隔符。',
    integer: '请输入整数，不要带千位分隔符。',
    money: '请输入金额，如 1280.50，最多两位小数。',
    json: '这不是有效的 JSON。',
    pattern: '格式不正确。{{help}}',
  },
});
