import { defineText } from '../../i18n';

const en = {
  title: 'Audit log',
  description: 'Every read, write, refusal and change of configuration, in a chain that shows any tampering.',
  member: 'Member',
  action: 'Action',
  subject: 'Capability',
  typeCode: 'Type a capability’s code',
  refusals: {
    funds_refused: 'Refused: funds',
    approval_refused: 'Refused: approval',
    role_required: 'Refused: role',
    out_of_scope: 'Refused: outside the scope',
    not_published: 'Refused: not published',
    writes_stopped: 'Refused: writes stopped',
    rate_limited: 'Refused: too many calls',
    forbidden: 'Refused: not allowed',
    wrong_password: 'Wrong password',
    system_failed: 'The business system failed',
  },
  outcome: 'Outcome',
  start: 'From',
  end: 'To',
  none: 'No entries yet',
  proposal: 'All entries of this proposal',
  oneProposal: 'These are the entries of one proposal.',
  showAll: 'Show all',
  verify: 'Verify the chain',
  whole: 'The chain is whole.',
  counted: 'Entries checked: {{entries}}. Signed checkpoints: {{checkpoints}}.',
  broken: 'The chain is broken at entry {{seq}}.',
  brokenHint:
    'Do not trust that entry or any after it. Keep a copy of the database as it is, and compare it with a backup.',
  erased: 'Entries whose detail was erased, on record: {{entries}}.',
  restored: 'Entry {{seq}} records that a backup was restored:',
  export: 'Export',
  exported:
    'The export holds the whole log, whatever the filters say. Check it on any computer, without the key, against a checkpoint that you kept earlier:',
  checkpoint: 'Download a checkpoint',
  kept: 'The checkpoint signs the log up to entry {{seq}}. Keep it away from this server. To check the log against it later:',
} as const;

declare module '../../i18n' {
  interface Namespaces {
    audit: typeof en;
  }
}

export const useAuditText = defineText('audit', en, {
  title: '审计日志',
  description: '每一次读取、写入、拒绝和配置变更都记录在哈希链中，任何篡改都能被发现。',
  member: '成员',
  action: '动作',
  subject: '能力',
  typeCode: '请输入能力编码',
  refusals: {
    funds_refused: '拒绝：资金',
    approval_refused: '拒绝：审批',
    role_required: '拒绝：角色不符',
    out_of_scope: '拒绝：超出范围',
    not_published: '拒绝：未发布',
    writes_stopped: '拒绝：写入已停止',
    rate_limited: '拒绝：调用过频',
    forbidden: '拒绝：无权限',
    wrong_password: '密码错误',
    system_failed: '业务系统故障',
  },
  outcome: '结果',
  start: '从',
  end: '到',
  none: '还没有记录',
  proposal: '查看此提议的全部记录',
  oneProposal: '以下是同一个提议的全部记录。',
  showAll: '显示全部',
  verify: '校验审计链',
  whole: '审计链完整。',
  counted: '已校验 {{entries}} 条记录、{{checkpoints}} 个签名检查点。',
  broken: '审计链在第 {{seq}} 条记录处断裂。',
  brokenHint: '该记录及其后的记录均不可信。请原样保留数据库副本，并与备份比对。',
  erased: '其中 {{entries}} 条记录的详情已清除，清除操作均有记录。',
  restored: '第 {{seq}} 条记录表明曾从备份恢复：',
  export: '导出',
  exported: '导出文件包含完整日志，不受筛选条件影响。无需密钥，可在任意电脑上与此前保存的检查点比对：',
  checkpoint: '下载检查点',
  kept: '该检查点为截至第 {{seq}} 条的记录签名。请保存在本服务器之外，日后可用以下命令比对：',
});
