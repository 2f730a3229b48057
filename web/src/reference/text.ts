import { defineText } from '../i18n';

const en = {
  title: 'API reference',
  description: 'Everything in the workbench and the console, below /api/v1.',
  back: 'Back to Countersign',
  search: 'Search by path or by what it does',
  none: 'No route matches',
  required: 'required',
  atMost: 'At most {{value}}.',
  default: 'The default is {{value}}.',
  parameters: 'Parameters',
  body: 'Body',
  basics: {
    title: 'What holds for every route',
    passes:
      'Send a token as “Authorization: Bearer …”. An assistant token reads and proposes as its member; an admin token configures. Only a browser sign-in applies.',
    paging: 'A list that can grow answers {items, next}. Pass next as cursor for the following page.',
    errors: 'An error is application/problem+json, with a stable code.',
  },
  access: {
    public: 'Open to anyone.',
    gated: 'For any sign-in or token; the gate decides and records.',
    member: 'For a browser sign-in or an assistant token.',
    'in-person': 'For a browser sign-in only.',
    admin: 'For an administrator’s browser sign-in or admin token.',
    'admin-in-person': 'For an administrator’s browser sign-in only.',
    auditor: 'For an auditor’s or administrator’s browser sign-in or admin token.',
  },
};

declare module '../i18n' {
  interface Namespaces {
    reference: typeof en;
  }
}

export const useReferenceText = defineText('reference', en, {
  title: 'API 参考',
  description: '工作台和控制台的全部功能，都在 /api/v1 之下。各接口的说明为英文。',
  back: '返回 Countersign',
  search: '按路径或英文说明搜索',
  none: '没有匹配的接口',
  required: '必有',
  atMost: '最大为 {{value}}。',
  default: '默认为 {{value}}。',
  parameters: '参数',
  body: '请求体',
  basics: {
    title: '通用约定',
    passes:
      '令牌放在“Authorization: Bearer …”中。助手令牌以成员身份查询和提议，管理令牌用于配置；只有浏览器登录才能执行提议。',
    paging: '会增长的列表返回 {items, next}。把 next 作为 cursor 传入即可取下一页。',
    errors: '错误一律为 application/problem+json，带有固定的 code。',
  },
  access: {
    public: '无需登录。',
    gated: '任何登录或令牌均可请求，由闸门判定并记录。',
    member: '需要浏览器登录或助手令牌。',
    'in-person': '仅限浏览器登录。',
    admin: '需要管理员的浏览器登录或管理令牌。',
    'admin-in-person': '仅限管理员的浏览器登录。',
    auditor: '需要审计员或管理员的浏览器登录或管理令牌。',
  },
});
