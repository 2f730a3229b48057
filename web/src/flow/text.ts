import { defineText } from '../i18n';

const en = {
  flow: 'Flow',
  run: 'Run a flow',
  start: 'Start',
  stop: 'Stop the flow',
  goOn: 'Continue',
  confirmStep: 'Your confirmation',
  source: 'See what was read',
  applied: '{{applied}} of {{calls}} applied',
  asks: '{{title}} needs more from you. Nothing is changed until you have seen it and confirmed.',
  stopped: 'The flow has stopped, and no later step will run. The list above says what has happened.',
  state: {
    running: 'Running',
    asking: 'Waits for you',
    waiting: 'Waits for you',
    done: 'Finished',
    stopped: 'Stopped',
  },
  step: {
    notRun: 'Not run',
    waiting: 'Waiting',
    done: 'Done',
    skipped: 'Nothing to do',
    failed: 'Failed',
    unknown: 'Outcome unknown',
    stopped: 'Not completed',
  },
};

declare module '../i18n' {
  interface Namespaces {
    flow: typeof en;
  }
}

export const useFlowText = defineText('flow', en, {
  flow: '流程',
  run: '运行流程',
  start: '开始',
  stop: '终止流程',
  goOn: '继续',
  confirmStep: '由你确认',
  source: '查看读到的内容',
  applied: '已执行 {{applied}} / {{calls}}',
  asks: '「{{title}}」还需要你补充内容。你看过并确认之前，不会有任何改动。',
  stopped: '流程已停止，后面的步骤不会再执行。上面列出了哪些已经发生。',
  state: { running: '运行中', asking: '等你处理', waiting: '等你处理', done: '已完成', stopped: '已停止' },
  step: {
    notRun: '未执行',
    waiting: '等待中',
    done: '已完成',
    skipped: '无需处理',
    failed: '失败',
    unknown: '结果未知',
    stopped: '未完成',
  },
});
