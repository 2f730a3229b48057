import { accountPage, newAccountPage } from './account.js';
import { request } from './api.js';
import { go, h, messageOf } from './dom.js';
import { accountsPage, customersOf, staffPage, visitsPage } from './lists.js';
import { draftsPage } from './review.js';
import { t } from './text.js';

const main = document.body.appendChild(h('main'));

/** @type {View} */
let view = { nodes: [] };
let latest = 0;

/** @returns {Promise<View>} */
async function route() {
  const [, section = '', id] = location.pathname.split('/').map(decodeURIComponent);
  if (section === 'accounts') return !id ? accountsPage() : id === 'new' ? newAccountPage() : accountPage(id);
  if (section === 'visits')
    return id ? instead(`/accounts/${(await request(location.pathname)).account}`) : visitsPage();
  if (section === 'staff') return id ? instead(customersOf(id)) : staffPage();
  if (section === 'drafts') return draftsPage();
  return section ? { nodes: [h('p', 'empty', t('noPage'))] } : instead('/accounts');
}

/** @param {string} url */
function instead(url) {
  history.replaceState(null, '', url);
  return route();
}

async function draw() {
  const mine = ++latest;
  const next = await route().catch((/** @type {unknown} */ error) => ({
    nodes: [
      h(
        'div',
        'card empty stack',
        h('p', { role: 'alert' }, messageOf(error)),
        h('a', { href: location.href }, t('retry')),
      ),
    ],
  }));
  if (mine !== latest) return;
  view = next;
  const focused = document.activeElement?.id ?? '';
  main.replaceChildren(...view.nodes.filter((node) => node !== false));
  if (focused) document.getElementById(focused)?.focus();
  k3.present(view.presence ?? {});
}

/** Follows a change elsewhere, but never at the cost of the member's typing. */
const redraw = () => void (view.unsaved?.() ? view.refresh?.() : draw());

/** @param {Context} context */
function adopt({ locale, theme }) {
  document.documentElement.lang = locale === 'zh' ? 'zh-CN' : 'en-GB';
  document.documentElement.dataset.theme = theme;
}

const context = await k3.ready.catch(() => undefined);
if (context) {
  adopt(context);
  main.append(h('p', 'empty', t('loading')));
  k3.on('context', (changed) => {
    adopt(changed);
    redraw();
  });
  k3.on('changed', redraw);
  k3.on('fill', ({ op, values }) => view.fill?.(op, values));
  addEventListener('popstate', () => void draw());
  addEventListener('click', (event) => {
    const link = event.target instanceof Element && event.target.closest('a');
    if (!link || link.origin !== location.origin || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    go(link.href);
  });
  await draw();
} else {
  document.documentElement.lang = navigator.language;
  main.replaceChildren(h('p', 'empty', h('a', { href: `${k3.home}/apps/crm` }, t('outside'))));
}
