import { defineText } from '../../i18n';

const en = {
  title: 'Fixed steps',
  description: 'With steps, the skill is a flow. The capabilities that they call are added to it when you save.',
  views: { steps: 'Steps', json: 'JSON' },
  addCall: 'Add a call',
  addConfirm: 'Add a confirmation',
  addInput: 'Add an input',
  step: 'Step {{number}}',
  types: { capability: 'Call a capability', confirm: 'Wait for confirmation' },
  capability: 'Capability',
  message: 'Message',
  id: 'Name for its result',
  forEach: 'For each row of',
  references:
    'An argument can quote {{input}}, {{step}} or, for each row, {{row}}. The member is asked for required ones that you leave blank.',
  asked: 'The member is asked',
  up: 'Move up',
  down: 'Move down',
  remove: 'Remove',
  input: { name: 'Input name', label: 'Label', type: 'Type', required: 'Required' },
  inputTypes: {
    text: 'Text',
    integer: 'Whole number',
    number: 'Number',
    money: 'Money',
    boolean: 'Yes or no',
    date: 'Date',
  },
  unreadable: 'Steps cannot be shown until this JSON is a list of steps, or an object with one.',
  trial: {
    title: 'Trial run',
    description:
      'Reads as you, and stops at the first confirmation or write. Nothing is written or proposed, and the trial goes into the audit log.',
    start: 'Start the trial',
    would: 'It would be called with:',
    asks: 'The member would be asked for more arguments.',
  },
};

declare module '../../i18n' {
  interface Namespaces {
    flowEditor: typeof en;
  }
}

export const useEditorText = defineText('flowEditor', en, {
  title: '固定步骤',
  description: '有了步骤，技能就成为流程。保存时，步骤调用的能力会加入技能。',
  views: { steps: '步骤', json: 'JSON' },
  addCall: '添加能力调用',
  addConfirm: '添加确认',
  addInput: '添加输入',
  step: '第 {{number}} 步',
  types: { capability: '调用能力', confirm: '等待确认' },
  capability: '能力',
  message: '提示语',
  id: '结果的名称',
  forEach: '逐行处理',
  references: '参数可以引用 {{input}}、{{step}}，逐行处理时还可引用 {{row}}。留空的必填参数会向成员询问。',
  asked: '向成员询问',
  up: '上移',
  down: '下移',
  remove: '移除',
  input: { name: '输入名称', label: '显示名', type: '类型', required: '必填' },
  inputTypes: { text: '文本', integer: '整数', number: '数字', money: '金额', boolean: '是或否', date: '日期' },
  unreadable: '这段 JSON 须是步骤列表或含步骤列表的对象，才能按步骤显示。',
  trial: {
    title: '试跑',
    description: '以你的身份读取，遇到第一个确认或写入即停。不会写入或提议任何内容，试跑会记入审计日志。',
    start: '开始试跑',
    would: '将使用这些参数调用：',
    asks: '还会向成员询问其余参数。',
  },
});
