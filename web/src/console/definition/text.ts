import { defineText } from '../../i18n';

const en = {
  add: 'Write a capability by hand',
  edit: 'Edit the call',
  connection: 'Connection',
  codeHint: 'The tool’s name for a model.',
  title: 'Title',
  description: 'Description',
  call: 'The call',
  view: 'Editor',
  form: 'Form',
  json: 'JSON',
  method: 'Method',
  path: 'Path',
  pathHint: 'It follows the connection’s address. {name} stands for an argument.',
  rest: 'Fixed headers, content types and nested fields are in the JSON view. The form keeps them.',
  argument: {
    label: 'Argument {{number}}',
    add: 'Add an argument',
    remove: 'Remove the argument',
    name: 'Name',
    place: 'Goes in',
    type: 'Type',
    required: 'Required',
    description: 'What it means, for the model',
    twice: 'Two arguments are named {{name}}.',
    unnamed: 'Every argument needs a name.',
  },
  place: {
    path: 'Path',
    query: 'Query',
    body: 'Body field',
    wholeBody: 'Whole body',
  },
  otherType: 'See JSON',
  template: 'Call template',
  schema: 'Input schema',
  notJson: '{{part}} is not a JSON object.',
  returns: 'A changed template or schema returns it to review. Members cannot use it until you publish it again.',
  imported: 'Importing this operation again replaces what you write here.',
} as const;

declare module '../../i18n' {
  interface Namespaces {
    definition: typeof en;
  }
}

export const useDefinitionText = defineText('definition', en, {
  add: '手动编写能力',
  edit: '编辑调用内容',
  connection: '连接',
  codeHint: '即模型看到的工具名。',
  title: '名称',
  description: '说明',
  call: '调用内容',
  view: '编辑方式',
  form: '表单',
  json: 'JSON',
  method: '方法',
  path: '路径',
  pathHint: '接在连接地址之后，{name} 表示一个参数。',
  rest: '固定请求头、内容类型和嵌套字段请在 JSON 中编辑，表单会原样保留。',
  argument: {
    label: '参数 {{number}}',
    add: '添加参数',
    remove: '移除参数',
    name: '参数名',
    place: '位置',
    type: '类型',
    required: '必填',
    description: '含义，供模型理解',
    twice: '有两个参数都叫 {{name}}。',
    unnamed: '每个参数都需要名称。',
  },
  place: {
    path: '路径',
    query: '查询串',
    body: '请求体字段',
    wholeBody: '整个请求体',
  },
  otherType: '见 JSON',
  template: '调用模板',
  schema: '参数结构',
  notJson: '{{part}}不是 JSON 对象。',
  returns: '修改调用模板或参数结构后，它将退回审核，重新发布前成员无法使用。',
  imported: '再次导入该操作时，这里的修改会被覆盖。',
});
