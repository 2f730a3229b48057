import { defineText } from '../../i18n';

const en = {
  title: 'Embeddings',
  description: 'With an OpenAI-compatible endpoint, capabilities are found by their meaning as well as by their words.',
  add: 'Set up embeddings',
  change: 'Change the endpoint',
  progress: '{{embedded}} of {{total}} capabilities embedded',
  byWords: 'Search goes by words until it answers again.',
  sent: 'The endpoint is sent capabilities’ descriptions, searches, and the start of members’ messages to large agents.',
  modelHint: 'Choose one that knows your members’ languages.',
  prefixes: 'Prefixes',
  prefixesHint: 'Only for models that were trained with them, such as E5.',
  queryPrefix: 'Before a query',
  documentPrefix: 'Before a capability',
  remove: 'Remove the embeddings endpoint?',
  removeEffect: 'Search will go by words alone.',
} as const;

declare module '../../i18n' {
  interface Namespaces {
    embeddings: typeof en;
  }
}

export const useEmbeddingsText = defineText('embeddings', en, {
  title: '向量模型',
  description: '配置兼容 OpenAI 的向量接口后，除了按关键词，还能按语义查找能力。',
  add: '配置向量模型',
  change: '修改接口',
  progress: '已向量化 {{embedded}} / {{total}} 项能力',
  byWords: '接口恢复之前，只按关键词搜索。',
  sent: '能力的说明、搜索词，以及成员发给大型智能体的消息开头，都会发送到这个接口。',
  modelHint: '请选择支持成员所用语言的模型。',
  prefixes: '前缀',
  prefixesHint: '仅用于训练时带前缀的模型，如 E5。',
  queryPrefix: '查询前缀',
  documentPrefix: '能力前缀',
  remove: '移除向量接口？',
  removeEffect: '之后只按关键词搜索。',
});
