import { defineText } from '../../i18n';

const en = {
  title: 'Getting started',
  description: 'From an empty installation to a tested agent. Each step ticks itself once it is done.',
  done: 'Done',
  putAway: 'Do not open the console on this page',
  complete: 'Everything is in place. To set up another installation like this one, export the configuration.',
  export: 'Open the settings',
  steps: {
    connect: {
      title: 'Connect a business system',
      how: 'Give its address and how members are known to it, then test it.',
    },
    describe: {
      title: 'Import its operations',
      how: 'Click Import on the connection, and choose its OpenAPI document. Nothing can be called yet.',
    },
    publish: {
      title: 'Review and publish capabilities',
      how: 'Begin with a few reads: set each one’s risk, scope and redacted fields. Then do the writes that use them as previews.',
    },
    members: {
      title: 'Add members',
      how: 'Give each their roles, and their identity on the connection.',
    },
    model: {
      title: 'Add a model',
      how: 'Run its self-test too. Without a model, members can still run capabilities, forms and flows.',
    },
    skill: {
      title: 'Write a skill',
      how: 'Pick the capabilities for one job and say how to use them. A form or fixed steps go on the same page.',
    },
    agent: {
      title: 'Build an agent',
      how: 'Give it skills, a prompt and the roles that may use it.',
    },
    test: {
      title: 'Pass an acceptance test',
      how: 'Add a test member, save a case with what you expect, and run it. A test writes nothing.',
    },
  },
} as const;

declare module '../../i18n' {
  interface Namespaces {
    start: typeof en;
  }
}

export const useStartText = defineText('start', en, {
  title: '上手指引',
  description: '从空白安装到通过测试的智能体。每完成一步，这里会自动打勾。',
  done: '已完成',
  putAway: '打开管理后台时不再显示此页',
  complete: '一切就绪。如需搭建另一套相同的环境，可以导出配置包。',
  export: '前往设置',
  steps: {
    connect: { title: '连接业务系统', how: '填写地址和认证方式，然后测试连接。' },
    describe: { title: '导入接口', how: '在连接上点击“导入”，选择它的 OpenAPI 文档。此时还不能调用任何接口。' },
    publish: {
      title: '审核并发布能力',
      how: '先从几个读取能力开始，设置风险、数据范围和脱敏字段；再审核以它们作预览的写入能力。',
    },
    members: { title: '添加成员', how: '为每位成员设置角色，以及在各连接中的身份。' },
    model: { title: '添加模型', how: '添加后请运行自检。没有模型时，成员仍可直接使用能力、表单和流程。' },
    skill: { title: '编写技能', how: '为一项工作挑选能力，并写明用法。表单和固定步骤也在同一页添加。' },
    agent: { title: '搭建智能体', how: '为它选择技能、编写提示词，并指定可以使用的角色。' },
    test: { title: '通过验收测试', how: '添加测试成员，保存用例及预期结果，然后运行。测试不会写入任何数据。' },
  },
});
