import { defineText } from '../i18n';

const en = {
  form: 'Form',
  pick: 'Fill in a form',
  status: {
    editing: 'Filling in',
    pending: 'Waiting',
    unknown: 'Outcome unknown',
    completed: 'Submitted',
    cancelled: 'Cancelled',
  },
  progress: 'Step {{step}} of {{steps}}',
  previous: 'Back',
  next: 'Next',
  saving: 'Saving…',
  saved: 'Draft saved',
  notSaved: 'Not saved yet. Keep this page open.',
  summary: 'Your answers so far',
  answers: 'What you filled in',
  carried: 'From earlier steps',
  receipt: 'Receipt',
  written: 'This step has been sent once. It is sent again only if you change what it sends.',
  disabled: 'This form’s skill has been disabled, so it cannot be submitted. Your draft is kept.',
  pending: 'The form goes on once the card below is settled. Discard the card to edit your answers.',
  unknown: 'It was sent, and will not be sent again. The form goes on once the outcome is known.',
  sentToChat: 'Sent to this conversation, and to no business system.',
  sentOutside: 'The agent can now read your answers. They went to no business system. You can close this page.',
  sentToSystem: 'The business system has accepted it.',
  submission: 'Submission {{submission}}',
  cancelled: 'You cancelled this form. It was not submitted.',
  cancelledAfterWrites: 'You cancelled this form. What its earlier steps sent has not been undone.',
  send: {
    title: 'Send these answers?',
    effect: 'They go to this conversation, and cannot be changed afterwards.',
    outside: 'They go to the agent that sent you here, and cannot be changed afterwards.',
  },
  cancel: {
    open: 'Cancel form',
    title: 'Cancel this form?',
    effect: 'It cannot be filled in afterwards.',
    afterWrites: 'It cannot be filled in afterwards. What its earlier steps sent is not undone.',
    confirm: 'Cancel the form',
  },
} as const;

declare module '../i18n' {
  interface Namespaces {
    businessForm: typeof en;
  }
}

export const useBusinessFormText = defineText('businessForm', en, {
  form: '表单',
  pick: '填写表单',
  status: { editing: '填写中', pending: '等待中', unknown: '结果未知', completed: '已提交', cancelled: '已取消' },
  progress: '第 {{step}} 步，共 {{steps}} 步',
  previous: '上一步',
  next: '下一步',
  saving: '正在保存…',
  saved: '草稿已保存',
  notSaved: '尚未保存，请不要关闭页面。',
  summary: '已填写的内容',
  answers: '填写的内容',
  carried: '前面步骤的结果',
  receipt: '回执',
  written: '这一步已发送过一次。只有修改了要发送的内容，才会再次发送。',
  disabled: '此表单所属的技能已停用，无法提交。草稿仍会保留。',
  pending: '下方的确认卡处理后，表单会继续。如需修改，请放弃确认卡。',
  unknown: '已经发送，不会重发。结果查明后，表单会继续。',
  sentToChat: '已发送到本对话，没有提交给业务系统。',
  sentOutside: '智能体现在可以读取这些内容，它们没有提交给业务系统。可以关闭此页面。',
  sentToSystem: '业务系统已受理。',
  submission: '提交编号 {{submission}}',
  cancelled: '你已取消此表单，没有提交。',
  cancelledAfterWrites: '你已取消此表单。前面步骤已发送的内容不会撤销。',
  send: {
    title: '发送这些内容？',
    effect: '内容将发送到本对话，之后不能修改。',
    outside: '内容将发送给请你来这里的智能体，之后不能修改。',
  },
  cancel: {
    open: '取消填写',
    title: '取消此表单？',
    effect: '取消后不能继续填写。',
    afterWrites: '取消后不能继续填写。前面步骤已发送的内容不会撤销。',
    confirm: '取消表单',
  },
});
