import { defineText } from '../i18n';

const en = {
  workbench: 'Back to the workbench',
  nav: {
    access: 'What the assistant can reach',
    building: 'Building assistants',
    skills: 'Skills',
    agents: 'Agents',
    oversight: 'Oversight',
    organisation: 'Organisation',
    capabilities: 'Capabilities',
    connections: 'Connections',
    models: 'Models',
    unknown: 'Unknown outcomes',
    audit: 'Audit log',
    members: 'Members',
    settings: 'Settings',
  },
  closed: 'The console is for administrators and auditors',
  edit: 'Edit',
  editNamed: 'Edit {{name}}',
  done: 'Done',
  name: 'Name',
  code: 'Code',
  codeRule: 'Start with a letter, then use letters, digits, _ and -.',
  addressRule: 'Give an address that starts with http:// or https://.',
  roles: 'Roles',
  everyone: 'Everyone',
  actions: 'Actions',
  noMatch: 'Nothing matches',
  clearFilters: 'Clear the filters',
  secretKept: 'Stored. Leave blank to keep it.',
  secretHint: 'Stored encrypted, and never shown again.',
} as const;

declare module '../i18n' {
  interface Namespaces {
    console: typeof en;
  }
}

export const useConsoleText = defineText('console', en, {
  workbench: '返回工作台',
  nav: {
    access: '助手的能力范围',
    building: '搭建助手',
    skills: '技能',
    agents: '智能体',
    oversight: '监督',
    organisation: '组织',
    capabilities: '能力审核',
    connections: '连接',
    models: '模型',
    unknown: '结果未知',
    audit: '审计日志',
    members: '成员',
    settings: '设置',
  },
  closed: '管理后台仅对管理员和审计员开放',
  edit: '编辑',
  editNamed: '编辑 {{name}}',
  done: '完成',
  name: '名称',
  code: '编码',
  codeRule: '以英文字母开头，只能包含字母、数字、_ 和 -。',
  addressRule: '请输入以 http:// 或 https:// 开头的地址。',
  roles: '角色',
  everyone: '所有人',
  actions: '操作',
  noMatch: '没有符合条件的结果',
  clearFilters: '清除筛选条件',
  secretKept: '已保存，留空则保持不变',
  secretHint: '加密保存，之后不再显示。',
});
