import { defineText } from '../i18n';

const en = {
  answer: 'Answer',
  skip: 'Skip',
  accept: 'Accept',
  decline: 'Keep mine',
  authorisesNothing: 'Your answer goes to the assistant, and confirms no change.',
  read: 'The assistant took this answer from what you wrote:',
  suggests: {
    replace: 'The assistant wants to ask “{{title}}” instead. What you typed here would be dropped.',
    resolve: 'The assistant suggests this answer, from your messages:',
  },
  state: {
    pending: 'The assistant asks',
    answered: 'Answered',
    cancelled: 'Cancelled',
    superseded: 'Replaced by another question',
    expired: 'Its skill is no longer available',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    question: typeof en;
  }
}

export const useQuestionText = defineText('question', en, {
  answer: '回答',
  skip: '跳过',
  accept: '接受',
  decline: '保留我填的',
  authorisesNothing: '回答只发给助手，不代表确认任何变更。',
  read: '助手根据你的消息得出了这个回答：',
  suggests: {
    replace: '助手想改为询问“{{title}}”，你在这里填写的内容将被丢弃。',
    resolve: '助手根据你的消息建议这样回答：',
  },
  state: {
    pending: '助手提问',
    answered: '已回答',
    cancelled: '已取消',
    superseded: '已被另一个问题取代',
    expired: '所属技能已不可用',
  },
});
