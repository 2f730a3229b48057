/** Each text in Chinese and in English. */
const texts = /** @satisfies {Record<string, [string, string]>} */ ({
  accounts: ['客户', 'Customers'],
  visits: ['拜访', 'Visits'],
  staff: ['同事', 'Colleagues'],
  drafts: ['草稿', 'Drafts'],
  name: ['名称', 'Name'],
  status: ['状态', 'Status'],
  owner: ['负责人', 'Owner'],
  city: ['城市', 'City'],
  phone: ['电话', 'Phone'],
  note: ['备注', 'Note'],
  creditLimit: ['信用额度', 'Credit limit'],
  account: ['客户', 'Customer'],
  host: ['拜访人', 'Who goes'],
  date: ['日期', 'Date'],
  lead: ['潜在', 'Lead'],
  active: ['合作中', 'Active'],
  closed: ['已结束', 'Closed'],
  anyStatus: ['全部状态', 'Any status'],
  anyOwner: ['全部负责人', 'Any owner'],
  me: ['我', 'Me'],
  search: ['按名称搜索', 'Search by name'],
  select: ['选择', 'Select'],
  more: ['加载更多', 'Load more'],
  none: ['这里还没有内容。', 'There is nothing here.'],
  noMatch: ['没有符合条件的客户。', 'No customer matches.'],
  noDrafts: ['没有等你审阅的草稿。', 'No draft waits for you.'],
  noPage: ['没有这个页面。', 'There is no such page.'],
  loading: ['正在加载…', 'Loading…'],
  retry: ['重试', 'Try again'],
  save: ['保存', 'Save'],
  saved: ['已保存', 'Saved'],
  cancel: ['取消', 'Cancel'],
  delete: ['删除', 'Delete'],
  filled: ['助手填写了标出的字段，尚未保存。', 'The assistant filled in the marked fields. Nothing is saved yet.'],
  pending: ['待审阅', 'To review'],
  stale: ['记录已变', 'Record changed'],
  waiting: ['助手起草的改动在等你审阅。', 'Changes that the assistant drafted wait for you.'],
  review: ['去审阅', 'Review them'],
  was: ['原为', 'Was'],
  edited: ['你改过', 'edited by you'],
  hidden: ['在 Countersign 中查看', 'See it in Countersign'],
  discard: ['放弃', 'Discard'],
  rebase: ['重新预演', 'Preview again'],
  apply: ['去 Countersign 应用', 'Apply in Countersign'],
  badAmount: ['请输入金额，最多两位小数。', 'Enter an amount with at most two decimal places.'],
  history: ['经助手的改动', 'Changes through the assistant'],
  byRule: ['按预签名自动应用', 'Applied under a pre-signed rule'],
  byMember: ['本人确认', 'Confirmed in person'],
  outside: ['请在 Countersign 中打开本应用。', 'Open this app in Countersign.'],
  createAccount: ['新建客户', 'Add a customer'],
  updateAccount: ['修改客户', 'Change a customer'],
  setCreditLimit: ['调整信用额度', 'Set a credit limit'],
  bookVisit: ['安排拜访', 'Book a visit'],
  closeAccount: ['结束合作', 'Close a customer'],
  deleteAccount: ['删除客户', 'Delete a customer'],
});

export const language = () => document.documentElement.lang;

/** @param {keyof typeof texts} key */
export const t = (key) => texts[key][language().startsWith('zh') ? 0 : 1];

/**
 * Names a field or an op that Countersign sent.
 * @param {string} name
 */
export const titleOf = (name) => (Object.hasOwn(texts, name) ? t(/** @type {keyof typeof texts} */ (name)) : name);

/** @param {number} cents */
export const money = (cents) =>
  (cents / 100).toLocaleString(language(), { style: 'currency', currency: 'CNY', currencyDisplay: 'narrowSymbol' });
