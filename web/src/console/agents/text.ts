import { defineText } from '../../i18n';

const en = {
  title: 'Agents',
  description: 'An agent is a prompt, some skills and the roles that may use it.',
  add: 'New agent',
  back: 'All agents',
  none: 'No agents yet',
  noneHint: 'Until there is one, members have a general assistant with all that their roles allow.',
  agent: 'Agent',
  about: 'Description',
  aboutHint: 'Members see this when they choose an agent.',
  model: 'Model',
  defaultModel: 'The default model',
  noModel: 'No model is set up, so members can run capabilities but cannot chat.',
  describe: {
    title: 'Describe it in a sentence',
    description: 'You get skills, capabilities and a prompt from what is published.',
    example: 'Purchasing assistant: look up orders and suppliers, and file purchase requests',
    run: 'Recommend',
    bySearch: 'Recommended by search. Check what is filled in below; nothing is saved yet.',
    byModel: 'Recommended by the model {{model}}. Check what is filled in below; nothing is saved yet.',
    nothing: 'Nothing that is published matches. Try other words, or publish the capabilities first.',
  },
  skills: {
    title: 'Skills',
    description: 'The agent can call only the capabilities of its skills.',
    choose: 'Choose skills',
    count_one: '{{count}} skill',
    count_other: '{{count}} skills',
    unusable: '{{number}} not usable',
    missing: '{{name}} is left out until these are published: {{codes}}',
  },
  more: {
    title: 'More capabilities',
    description: 'These are saved as a new skill, named after the agent.',
  },
  prompt: {
    title: 'System prompt',
    description: 'Its role, its tone and what it never does. Business rules belong in skills.',
  },
  access: {
    title: 'Who may use it',
    open: 'Everyone may use it, and its capabilities too, unless they have roles of their own.',
    limited:
      'This holds at once, also in open conversations. Capabilities without roles of their own are closed to everyone else, for as long as only role-limited agents have them.',
    shared: 'Some of its capabilities stay open to everyone, through: {{names}}',
  },
  remove: {
    title: 'Remove {{name}}?',
    effect: 'Its conversations can still be read, but not continued. Its skills stay.',
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    agents: typeof en;
  }
}

export const useAgentText = defineText('agents', en, {
  title: '智能体',
  description: '智能体由系统提示词、若干技能和可以使用它的角色组成。',
  add: '新建智能体',
  back: '全部智能体',
  none: '还没有智能体',
  noneHint: '在此之前，成员使用通用助手，可调用其角色允许的全部能力。',
  agent: '智能体',
  about: '简介',
  aboutHint: '成员选择智能体时会看到。',
  model: '模型',
  defaultModel: '默认模型',
  noModel: '尚未配置模型，成员可以运行能力，但不能对话。',
  describe: {
    title: '用一句话描述',
    description: '从已发布的内容中，为你推荐技能、能力和提示词。',
    example: '采购助手：查采购订单和供应商，提交采购申请',
    run: '推荐',
    bySearch: '以下内容由搜索推荐，请核对。目前尚未保存。',
    byModel: '以下内容由模型 {{model}} 推荐，请核对。目前尚未保存。',
    nothing: '已发布的内容中没有匹配项。请换个说法，或先发布相关能力。',
  },
  skills: {
    title: '技能',
    description: '智能体只能调用其技能中的能力。',
    choose: '选择技能',
    count_other: '{{count}} 个技能',
    unusable: '{{number}} 个不可用',
    missing: '以下能力发布之前，不会使用“{{name}}”：{{codes}}',
  },
  more: {
    title: '其他能力',
    description: '这些能力会保存为一个与智能体同名的新技能。',
  },
  prompt: {
    title: '系统提示词',
    description: '写角色、语气和不做的事。具体业务规则写在技能里。',
  },
  access: {
    title: '谁可以使用',
    open: '所有人都可以使用它；它的能力若没有自己的角色，也对所有人开放。',
    limited: '立即生效，包括已有会话。没有自己角色的能力，只要仅出现在限定角色的智能体中，其他人就无法调用。',
    shared: '它的部分能力仍通过以下智能体对所有人开放：{{names}}',
  },
  remove: {
    title: '移除 {{name}}？',
    effect: '它的会话仍可查看，但不能继续。技能会保留。',
  },
});
