import { defineText } from '../i18n';

const en = {
  cancel: 'Cancel',
  save: 'Save',
  saved: 'Saved',
  remove: 'Remove',
  delete: 'Delete',
  close: 'Close',
  copy: 'Copy',
  copied: 'Copied',
  retry: 'Try again',
  more: 'Show more',
  loading: 'Loading',
  details: 'Details',
  required: 'This is required.',
  yes: 'Yes',
  no: 'No',
  blank: 'empty',
  openLink: 'Open {{connection}}',
  openAccount: 'Open my account',
  systemSaid: 'The system said:',
  traceId: 'Trace id, for your administrator:',
  result: {
    raw: 'Raw JSON',
    none: 'No records',
    count_one: '{{count}} record',
    count_other: '{{count}} records',
    table: 'Records',
  },
  risk: {
    read: 'Read',
    write: 'Write',
    funds: 'Funds',
    approval: 'Approval',
  },
  kind: {
    create: 'Create',
    update: 'Update',
    delete: 'Delete',
    action: 'Action',
  },
  impact: {
    low: 'Low impact',
    high: 'High impact',
    critical: 'Critical',
  },
  role: {
    member: 'Member',
    admin: 'Administrator',
    auditor: 'Auditor',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    common: typeof en;
  }
}

export const useCommonText = defineText('common', en, {
  cancel: '取消',
  save: '保存',
  saved: '已保存',
  remove: '移除',
  delete: '删除',
  close: '关闭',
  copy: '复制',
  copied: '已复制',
  retry: '重试',
  more: '显示更多',
  loading: '加载中',
  details: '详情',
  required: '此项必填。',
  yes: '是',
  no: '否',
  blank: '空',
  openLink: '前往{{connection}}',
  openAccount: '打开我的账户',
  systemSaid: '系统返回：',
  traceId: '追踪编号（供管理员排查）：',
  result: {
    raw: '原始 JSON',
    none: '没有记录',
    count_other: '{{count}} 条记录',
    table: '记录',
  },
  risk: {
    read: '读取',
    write: '写入',
    funds: '资金',
    approval: '审批',
  },
  kind: {
    create: '新建',
    update: '修改',
    delete: '删除',
    action: '操作',
  },
  impact: {
    low: '低影响',
    high: '高影响',
    critical: '关键变更',
  },
  role: {
    member: '成员',
    admin: '管理员',
    auditor: '审计员',
  },
});
