import { defineText } from '../../i18n';

const en = {
  title: 'Inaccurate answers',
  description: 'What members chose to share. Mend the prompt or the knowledge, and keep the question as a case.',
  export: 'Export {{format}}',
  none: 'No answer has been marked',
  noneHint: 'Members can mark any answer inaccurate, in their conversation.',
  answer: 'Answer',
  note: 'The member’s note',
  makeCase: 'Make it a case',
  made: 'It is a case now, which fails if the same answer comes again.',
  openCase: 'Say what is expected',
  trace: 'Trace',
  remove: { title: 'Remove this answer?', effect: 'The shared copy is erased. A case that was made of it stays.' },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    feedback: typeof en;
  }
}

export const useFeedbackText = defineText('feedback', en, {
  title: '不准的回答',
  description: '成员主动分享的问答。据此修改提示词或知识库，并把提问留作用例。',
  export: '导出 {{format}}',
  none: '还没有被标记的回答',
  noneHint: '成员可以在对话中把任意一条回答标记为“不准”。',
  answer: '回答',
  note: '成员的说明',
  makeCase: '转为用例',
  made: '已转为用例：再出现同样的回答即判为失败。',
  openCase: '补充期望',
  trace: '追踪',
  remove: { title: '移除这条回答？', effect: '分享的副本将被删除，由它生成的用例会保留。' },
});
