import { defineText } from '../../i18n';

const en = {
  title: 'Settings',
  description: 'They hold for the whole organisation, from the moment they are saved.',
  stop: {
    label: 'Stop all writes',
    on: 'All writes are stopped',
    offHint:
      'One switch for when something looks wrong. Nothing can then be proposed or applied, by any door. Reads go on.',
    onHint: 'Nothing can be proposed or applied until you switch this off. Reads go on.',
    nav: 'Writes are stopped',
  },
  lowered: {
    title: 'Lower for some',
    hint: 'The lowest level that applies to a member on a connection wins.',
    add: 'Lower for a role or connection',
    remove: 'Remove',
    role: 'Role',
    anyRole: 'Every role',
    connection: 'Connection',
    anyConnection: 'Every connection',
    level: 'Level',
  },
  adoption: {
    title: 'Adoption level',
    description: 'How far the assistant may go. Each level includes those before it, and you can lower it at any time.',
    read: 'Read',
    readHint: 'The assistant looks things up as the member. It proposes nothing.',
    draft: 'Draft',
    draftHint: 'It also drafts low-impact creates and updates, which the member reviews item by item.',
    confirm: 'Confirm',
    confirmHint: 'It also proposes actions, deletes and high-impact changes, each confirmed by itself.',
    rules: 'Rules',
    rulesHint: 'Members can also sign rules, which apply low-impact changes without review.',
  },
  components: {
    title: 'Tables and charts',
    description: 'The model only describes them. Every value comes from a read.',
    allow: 'Let the assistant show tables, charts and key figures',
  },
  zone: {
    title: 'Time zone',
    description: 'For the dates on every screen, and for what the assistant takes as today.',
    machine: 'The server’s own',
  },
  twoPerson: {
    title: 'Two-person review',
    description:
      'A capability runs only once two administrators have published it. One can withdraw it. Switching this off takes two as well.',
    youAsked: 'You have asked to switch it off. It stays on until another administrator does so too.',
    asked: 'Another administrator has asked to switch it off. Switch it off to agree.',
    keep: 'Keep it on',
  },
  limits: {
    title: 'Limits',
    description: 'Each applies to one member, unless it says otherwise. Past a limit they get a refusal that names it.',
    off: '0 switches it off.',
    callsPerMinute: 'Calls a minute',
    tokensPerDay: 'Model tokens a day',
    organisationTokensPerDay: 'Model tokens a day, all members together',
    inputBytes: 'Bytes of input to one call',
    pendingItems: 'Items waiting at once',
    pendingHours: 'Hours before an item expires',
    messageCharacters: 'Characters in a message',
    stepsPerTurn: 'Model requests for one message',
    turnsPerConversation: 'Turns in a conversation',
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    settings: typeof en;
  }
}

export const useSettingsText = defineText('settings', en, {
  title: '设置',
  description: '对整个组织生效，保存后立即执行。',
  stop: {
    label: '停止所有写入',
    on: '所有写入已停止',
    offHint: '发现异常时一键停止：任何入口都不能再提议或执行写入，读取不受影响。',
    onHint: '关闭此开关之前，不能提议或执行任何写入；读取不受影响。',
    nav: '写入已停止',
  },
  lowered: {
    title: '单独调低',
    hint: '成员在某个连接上适用多个级别时，以最低的为准。',
    add: '为角色或连接调低级别',
    remove: '移除',
    role: '角色',
    anyRole: '所有角色',
    connection: '连接',
    anyConnection: '所有连接',
    level: '级别',
  },
  adoption: {
    title: '采用级别',
    description: '助手可以做到哪一步。每一级都包含之前的级别，可随时调低。',
    read: '只读',
    readHint: '助手以成员身份查询，不提议任何变更。',
    draft: '草稿',
    draftHint: '还可以起草低影响的新建和修改，由成员逐条审阅。',
    confirm: '确认',
    confirmHint: '还可以提议操作、删除和高影响变更，每一条都需单独确认。',
    rules: '规则',
    rulesHint: '成员还可以签署规则，让低影响的变更无需审阅即可应用。',
  },
  components: {
    title: '表格与图表',
    description: '模型只负责描述，所有数值都来自实际读取的结果。',
    allow: '允许助手展示表格、图表和关键指标',
  },
  zone: {
    title: '时区',
    description: '用于各页面显示的时间，以及助手所理解的“今天”。',
    machine: '服务器所在时区',
  },
  twoPerson: {
    title: '双人审核',
    description: '能力须经两位管理员发布才能运行，一人即可撤回。关闭此项同样需要两人。',
    youAsked: '你已申请关闭。另一位管理员也关闭后才会生效。',
    asked: '另一位管理员申请关闭此项。你也关闭即表示同意。',
    keep: '保持开启',
  },
  limits: {
    title: '限额',
    description: '除另有说明外均按每位成员计算，超出时会明确告知是哪一项限额。',
    off: '0 表示不限制。',
    callsPerMinute: '每分钟调用次数',
    tokensPerDay: '每天模型 token 数',
    organisationTokensPerDay: '全组织每天模型 token 数',
    inputBytes: '单次调用的参数字节数',
    pendingItems: '同时待处理的条目数',
    pendingHours: '条目过期前的小时数',
    messageCharacters: '单条消息的字符数',
    stepsPerTurn: '每条消息的模型请求次数',
    turnsPerConversation: '每个对话的轮数',
  },
});
