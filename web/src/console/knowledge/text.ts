import { defineText } from '../../i18n';

const en = {
  title: 'Knowledge',
  description: 'Documents that the assistant can search and cite. An agent needs a skill that names knowledge_search.',
  documents: 'Documents',
  none: 'No documents yet',
  noneHint: 'Upload policies, manuals or price lists. The search is published with the first one.',
  notPublished: 'The search is not published, so nobody finds these documents.',
  removed: 'The search has been removed, so nobody finds these documents. The next upload brings it back for review.',
  review: 'Review it',
  filter: 'Filter by name',
  more: 'Show more',
  uploaded: 'Uploaded',
  passages_one: '{{count}} passage',
  passages_other: '{{count}} passages',
  roles: 'Who finds it',
  rolesHint: 'Only members with one of these roles find it, administrators included.',
  changeRoles: 'Change who finds {{name}}',
  state: { label: 'State', waiting: 'Waiting', indexing: 'Indexing', ready: 'Ready', failed: 'Failed' },
  remove: {
    title: 'Remove {{name}}?',
    effect: 'It leaves the search at once. Passages that were found in conversations stay there.',
  },
  upload: {
    open: 'Upload documents',
    submit: 'Upload',
    drop: 'Drop files here, or choose them',
    hint: 'Markdown, txt, HTML, docx, xlsx, CSV or PDF, up to 32 MiB each.',
    nothing: 'Choose a file first.',
    replaces: 'This replaces {{names}}. Unless you choose roles, those that it has now are kept.',
  },
  try: {
    title: 'Try a search',
    description: 'It runs as you, so it finds only what your own roles may read.',
    label: 'A question or keywords',
    submit: 'Search',
  },
  web: {
    title: 'Web search',
    description:
      'Publishes the capability web_search. The assistant writes the queries, and they leave your organisation.',
    address: 'SearXNG address',
    addressHint: 'The server must allow the json format.',
    switchOn: 'Save and switch on',
    test: 'Test the search server',
    answers: 'The search server answers.',
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    documents: typeof en;
  }
}

export const useDocumentText = defineText('documents', en, {
  title: '知识库',
  description: '供助手检索和引用的文档。智能体的技能中需要包含 knowledge_search。',
  documents: '文档',
  none: '还没有文档',
  noneHint: '上传制度、手册或价目表。上传第一份文档后，检索能力会自动发布。',
  notPublished: '检索能力尚未发布，任何人都搜不到这些文档。',
  removed: '检索能力已被移除，任何人都搜不到这些文档。再次上传文档后，它会重新进入待审核。',
  review: '去审核',
  filter: '按名称筛选',
  more: '显示更多',
  uploaded: '上传时间',
  passages_other: '{{count}} 个段落',
  roles: '谁能搜到',
  rolesHint: '只有具备其中任一角色的成员才能搜到，管理员也不例外。',
  changeRoles: '修改谁能搜到 {{name}}',
  state: { label: '状态', waiting: '排队中', indexing: '正在建立索引', ready: '可检索', failed: '失败' },
  remove: {
    title: '移除 {{name}}？',
    effect: '移除后立即搜不到。对话中已检索到的段落仍保留在对话里。',
  },
  upload: {
    open: '上传文档',
    submit: '上传',
    drop: '把文件拖到这里，或点击选择',
    hint: '支持 Markdown、txt、HTML、docx、xlsx、CSV 和 PDF，每个不超过 32 MiB。',
    nothing: '请先选择文件。',
    replaces: '将替换已有的 {{names}}。不选择角色则沿用原有角色。',
  },
  try: {
    title: '试着搜一搜',
    description: '以你本人的身份检索，只能搜到你的角色有权查看的文档。',
    label: '问题或关键词',
    submit: '搜索',
  },
  web: {
    title: '联网搜索',
    description: '开启后发布 web_search 能力。搜索词由助手生成，并会发送到组织之外。',
    address: 'SearXNG 地址',
    addressHint: '该服务需要允许 json 格式。',
    switchOn: '保存并开启',
    test: '测试搜索服务',
    answers: '搜索服务响应正常。',
  },
});
