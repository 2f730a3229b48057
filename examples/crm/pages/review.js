// The member's drafts, reviewed in the CRM's own pages. They can be edited and
// discarded here. Applying is Countersign's alone, so that button hands over to it.
import { idOf, pageOf, staffNames } from './api.js';
import { button, h, problemLine, reporting } from './dom.js';
import { field, shown } from './fields.js';
import { t, titleOf } from './text.js';

export async function pendingItems() {
  const { drafts } = await k3.drafts.list();
  return drafts.flatMap(({ id, items }) =>
    items.filter(({ state }) => state === 'pending').map((item) => ({ draft: id, item })),
  );
}

/**
 * @param {Map<string, string>} staff
 * @param {(item: Item) => boolean} belongs
 */
export async function reviewList(staff, belongs, empty = '') {
  const node = h('div', { className: 'stack', role: 'region', ariaLabel: t('drafts') });
  /** Cards by item and revision, so that a change to one does not redraw another under the member's hands. */
  let cards = /** @type {Map<string, HTMLElement>} */ (new Map());
  async function refresh() {
    // Countersign names the item that the member came to review: that one goes first.
    const asked = new URLSearchParams(location.search).get('agentReview');
    const rank = (/** @type {{ draft: string, item: Item }} */ { draft, item }) =>
      Number(asked !== `${draft}.${item.id}`);
    const pending = (await pendingItems()).filter(({ item }) => belongs(item)).sort((a, b) => rank(a) - rank(b));
    cards = new Map(
      pending.map(({ draft, item }) => {
        const key = `${item.id} ${item.revision} ${item.mark}`;
        return [key, cards.get(key) ?? itemCard(draft, item, staff, refresh)];
      }),
    );
    const wanted = cards.size ? [...cards.values()] : empty ? [h('p', 'card empty', empty)] : [];
    for (const child of [...node.children]) if (!wanted.some((card) => card === child)) child.remove();
    for (const [i, card] of wanted.entries())
      if (node.children[i] !== card) node.insertBefore(card, node.children[i] ?? null);
    node.style.display = wanted.length ? '' : 'none';
  }
  await refresh();
  return { node, refresh };
}

/** @param {string} draft @param {Item} item @param {Map<string, string>} staff @param {() => Promise<void>} refresh */
function itemCard(draft, item, staff, refresh) {
  const problem = problemLine();
  const stale = item.mark === 'stale';
  const then = (/** @type {() => Promise<unknown>} */ work) => () => work().then(refresh);
  /** An edit that is under way, which Apply waits for. */
  let saving = Promise.resolve();

  const fields = Object.entries(item.fields)
    .filter(([name]) => name !== 'id')
    .map(([name, { base, proposed, input, editedBy, redacted }]) => {
      if (redacted) return h('div', 'field', h('label', {}, titleOf(name)), h('span', 'quiet', t('hidden')));
      const { node, control, get, set } = field(name, staff);
      set((editedBy === 'user' ? input : proposed) ?? base ?? '');
      control.disabled = stale;
      control.onchange = () => {
        saving = reporting(
          problem,
          then(() => k3.drafts.edit(draft, item.id, item.revision, { [name]: get() })),
        );
      };
      const notes = [
        base !== undefined && `${t('was')} ${shown(name, base, staff)}`,
        editedBy === 'user' && t('edited'),
      ];
      node.append(h('small', 'quiet', notes.filter(Boolean).join(' · ')));
      return node;
    });

  const apply = async () => {
    await saving;
    if (!problem.textContent) await k3.drafts.apply(draft);
  };
  const target =
    item.target && h('a', { href: pageOf(idOf(item.target)) }, item.dryRun.base?.name ?? idOf(item.target));
  return h(
    'article',
    'card stack proposed',
    h(
      'div',
      'row',
      h('strong', {}, titleOf(item.op)),
      target,
      h('span', 'grow'),
      h('span', 'tag pending', t(stale ? 'stale' : 'pending')),
    ),
    h('div', 'fields', ...fields),
    ...(item.dryRun.consequences ?? []).map(({ text }) => h('p', {}, text)),
    ...(item.dryRun.issues ?? []).map(({ message }) => h('p', 'notice', message)),
    problem,
    h(
      'div',
      'row',
      h('span', 'grow'),
      button(
        t('discard'),
        problem,
        then(() => k3.drafts.discard(draft, item.id)),
      ),
      stale
        ? button(
            t('rebase'),
            problem,
            then(() => k3.drafts.rebase(draft, item.id)),
            'primary',
          )
        : button(t('apply'), problem, apply, 'primary'),
    ),
  );
}

/** @returns {Promise<View>} */
export async function draftsPage() {
  const { node, refresh } = await reviewList(await staffNames(), () => true, t('noDrafts'));
  return { nodes: [h('h1', {}, t('drafts')), node], unsaved: () => true, refresh };
}
