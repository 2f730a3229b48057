import { defineText } from '../i18n';

const en = {
  sum: 'sum of {{field}}',
  count: 'count of {{field}}',
  countAll: 'count',
  average: 'average of {{field}}',
  min: 'lowest {{field}}',
  max: 'highest {{field}}',
  from_one: 'from {{count}} record',
  from_other: 'from {{count}} records',
  omitted_one: '{{count}} more row is not shown',
  omitted_other: '{{count}} more rows are not shown',
} as const;

declare module '../i18n' {
  interface Namespaces {
    component: typeof en;
  }
}

export const useComponentText = defineText('component', en, {
  sum: '{{field}} 合计',
  count: '{{field}} 计数',
  countAll: '条数',
  average: '{{field}} 平均值',
  min: '{{field}} 最小值',
  max: '{{field}} 最大值',
  from_other: '来自 {{count}} 条记录',
  omitted_other: '另有 {{count}} 行未显示',
});
