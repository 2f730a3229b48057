import { names, pageOf, refOf, request, staffNames } from './api.js';
import { button, go, h, problemLine, table } from './dom.js';
import { select, statuses } from './fields.js';
import { pendingItems } from './review.js';
import { money, t } from './text.js';

/**
 * The list at the page's own address, whose query is its filter.
 * @template T
 * @param {HTMLElement[]} headings @param {(records: T[]) => HTMLElement[] | Promise<HTMLElement[]>} rowsOf
 */
async function paged(headings, rowsOf, empty = t('none')) {
  const query = new URLSearchParams(location.search);
  const [body, problem] = [h('tbody'), problemLine()];
  const load = async () => {
    /** @type {Page<T>} */
    const { items, next } = await request(`${location.pathname}?${query}`);
    body.append(...(await rowsOf(items)));
    query.set('cursor', next ?? '');
    if (!next) more.remove();
  };
  const more = button(t('more'), problem, load);
  const list = h('div', 'stack', table(headings, body), more, problem);
  await load();
  return body.hasChildNodes() ? list : h('p', 'card empty', empty);
}

/** @param {string} key @param {string} label @param {HTMLInputElement | HTMLSelectElement} control */
function filter(key, label, control) {
  const query = new URLSearchParams(location.search);
  return Object.assign(control, {
    id: key,
    ariaLabel: label,
    value: query.get(key) ?? '',
    onchange() {
      if (control.value) query.set(key, control.value);
      else query.delete(key);
      go(`/accounts${query.size ? `?${query}` : ''}`);
    },
  });
}

/** The ids that are ticked, which outlast a redrawing of the list. @type {Set<string>} */
const ticked = new Set();

/** @returns {Promise<View>} */
export async function accountsPage() {
  const [staff, pending] = await Promise.all([staffNames(), pendingItems()]);
  const drafted = new Set(pending.map(({ item }) => item.target));
  /** @type {Account[]} */
  const listed = [];
  const presence = () => ({
    selection: listed
      .filter(({ id }) => ticked.has(id))
      .map(({ id, name, status, owner }) => ({ type: 'account', id, fields: { name, status, owner } })),
  });

  /** @param {Account} account */
  function row(account) {
    listed.push(account);
    const box = h('input', {
      type: 'checkbox',
      ariaLabel: `${t('select')} ${account.name}`,
      checked: ticked.has(account.id),
    });
    box.onchange = () => {
      ticked[box.checked ? 'add' : 'delete'](account.id);
      k3.present(presence());
    };
    const mark = drafted.has(refOf(account.id)) && h('span', 'tag pending', t('pending'));
    return h(
      'tr',
      {},
      h('td', 'pick', box),
      h('td', {}, h('a', { href: pageOf(account.id) }, account.name), ' ', mark, h('small', {}, account.city)),
      h('td', {}, h('span', `tag ${account.status}`, t(account.status))),
      h('td', {}, staff.get(account.owner) ?? account.owner),
      h('td', 'amount wide', money(account.creditLimit)),
    );
  }

  const headings = [
    h('th', { className: 'pick', ariaLabel: t('select') }),
    h('th', {}, t('name')),
    h('th', {}, t('status')),
    h('th', {}, t('owner')),
    h('th', 'amount wide', t('creditLimit')),
  ];
  const list = await paged(headings, (/** @type {Account[]} */ accounts) => accounts.map(row), t('noMatch'));
  return {
    presence: presence(),
    nodes: [
      h(
        'div',
        'row',
        h('h1', 'grow', t('accounts')),
        h('a', { href: '/accounts/new', className: 'button primary' }, t('createAccount')),
      ),
      pending.length > 0 && h('p', 'notice', t('waiting'), ' ', h('a', { href: '/drafts' }, t('review'))),
      h(
        'div',
        'row',
        filter(
          'name[contains]',
          t('search'),
          h('input', { type: 'search', placeholder: t('search'), className: 'grow' }),
        ),
        filter('status', t('status'), select([['', t('anyStatus')], ...statuses()])),
        filter('owner', t('owner'), select([['', t('anyOwner')], ...staff])),
      ),
      list,
    ],
  };
}

/** @param {Visit[]} visits @param {Map<string, string>} staff */
async function visitRows(visits, staff) {
  const query = new URLSearchParams(visits.map(({ account }) => ['id[in]', account]));
  const accounts = await names(`/accounts?limit=200&${query}`);
  return visits.map(({ date, account, host }) =>
    h(
      'tr',
      {},
      h('td', {}, date),
      h('td', {}, h('a', { href: pageOf(account) }, accounts.get(account) ?? account)),
      h('td', {}, staff.get(host) ?? host),
    ),
  );
}

/** @returns {Promise<View>} */
export async function visitsPage() {
  const staff = await staffNames();
  const headings = [t('date'), t('account'), t('host')].map((heading) => h('th', {}, heading));
  return {
    nodes: [
      h('h1', {}, t('visits')),
      await paged(headings, (/** @type {Visit[]} */ visits) => visitRows(visits, staff)),
    ],
  };
}

/** @param {string} id */
export const customersOf = (id) => `/accounts?${new URLSearchParams({ owner: id })}`;

/** @returns {Promise<View>} */
export async function staffPage() {
  const rows = (/** @type {{ id: string, name: string }[]} */ staff) =>
    staff.map(({ id, name }) =>
      h('tr', {}, h('td', {}, name, h('small', {}, id)), h('td', {}, h('a', { href: customersOf(id) }, t('accounts')))),
    );
  return { nodes: [h('h1', {}, t('staff')), await paged([h('th', {}, t('name')), h('th', {}, t('accounts'))], rows)] };
}
