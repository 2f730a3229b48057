import { defineText } from '../../i18n';

const en = {
  title: 'Unknown outcomes',
  description:
    'Writes that were sent but got no clear answer. They are never sent again: look in the business system, and record what you find.',
  none: 'Every write is accounted for',
  noneHint: 'A write that times out, or whose reply cannot be read, appears here.',
} as const;

declare module '../../i18n' {
  interface Namespaces {
    unknown: typeof en;
  }
}

export const useUnknownText = defineText('unknown', en, {
  title: '结果未知',
  description: '已经发出但没有得到明确答复的写入。它们不会被重发：请到业务系统中核实，再记录实际结果。',
  none: '所有写入都有明确结果',
  noneHint: '超时或响应无法解析的写入会出现在这里。',
});
