import { defineText } from '../i18n';

const en = {
  title: 'What happened',
  why: 'Why was I refused?',
  steps: 'Steps',
  nothingRefused:
    'Countersign refused nothing in this turn. If the assistant declined, that was the model’s own answer.',
  model: 'Asked the model {{model}}',
  tokens: '{{input}} tokens in, {{output}} out',
  unknownCapability: 'A capability',
  apply: 'Applying {{title}}',
  end: 'The whole turn',
  proposed: 'Proposed',
  roles: 'Roles that include it: {{roles}}',
  dropped_one: '{{count}} record of someone else was dropped',
  dropped_other: '{{count}} records of other people were dropped',
  reference: 'An administrator can look this up as',
  mark: {
    action: 'Inaccurate',
    done: 'Marked inaccurate',
    title: 'Mark this answer inaccurate',
    shares:
      'Administrators will see your name, this question, this answer and your note, and may keep the question as a test. The rest of the conversation stays yours.',
    note: 'What is wrong? (optional)',
    submit: 'Share and mark',
    withdraw: 'Withdraw',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    trace: typeof en;
  }
}

export const useTraceText = defineText('trace', en, {
  title: '处理过程',
  why: '为什么被拒绝？',
  steps: '步骤',
  nothingRefused: '本轮没有任何调用被 Countersign 拒绝。如果助手婉拒了，那是模型自己的回答。',
  model: '请求模型 {{model}}',
  tokens: '输入 {{input}} token，输出 {{output}} token',
  unknownCapability: '某项能力',
  apply: '确认执行：{{title}}',
  end: '本轮合计',
  proposed: '已提议',
  roles: '包含该能力的角色：{{roles}}',
  dropped_other: '已剔除 {{count}} 条他人的记录',
  reference: '管理员可凭此编号查询：',
  mark: {
    action: '不准',
    done: '已标记为不准',
    title: '标记这条回答不准',
    shares: '管理员将看到你的姓名、这条提问、这条回答和你的说明，并可能把提问留作测试用例。对话的其余内容不会分享。',
    note: '哪里不准？（选填）',
    submit: '分享并标记',
    withdraw: '撤回',
  },
});
