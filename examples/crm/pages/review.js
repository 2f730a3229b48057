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
 * Keeps one part in a parent for each key. A part is updated where it stands, since
 * making it anew would take the focus, or a button in mid-click, from the member.
 * @template Value
 * @param {HTMLElement} parent
 * @param {(key: string, value: Value) => { node: HTMLElement, update: (value: Value) => void }} make
 */
function parts(parent, make) {
  const made = /** @type {Map<string, ReturnType<typeof make>>} */ (new Map());
  return (/** @type {Map<string, Value>} */ values) => {
    for (const [key, { node }] of made) if (!values.has(key) && made.delete(key)) node.remove();
    for (const [key, value] of values) {
      const part = made.get(key) ?? make(key, value);
      if (!made.has(key)) parent.append(part.node);
      made.set(key, part);
      part.update(value);
    }
  };
}

/** @param {Map<string, string>} staff @param {(item: Item) => boolean} belongs */
export async function reviewList(staff, belongs, empty = '') {
  const nothing = h('p', 'card empty', empty);
  const node = h('div', { className: 'stack', role: 'region', ariaLabel: t('drafts') }, nothing);
  const show = parts(node, (_, /** @type {{ draft: string, item: Item }} */ { draft, item }) =>
    itemCard(draft, item, staff, refresh),
  );
  // Countersign names the item that the member came to review: that one goes first.
  const asked = new URLSearchParams(location.search).get('agentReview')?.split('.')[1];
  async function refresh() {
    const pending = (await pendingItems()).filter(({ item }) => belongs(item));
    pending.sort((a, b) => Number(b.item.id === asked) - Number(a.item.id === asked));
    show(new Map(pending.map((each) => [each.item.id, each])));
    nothing.hidden = pending.length > 0;
    node.hidden = pending.length === 0 && !empty;
  }
  await refresh();
  return { node, refresh };
}

/** @param {string} draft @param {Item} item @param {Map<string, string>} staff @param {() => Promise<void>} refresh */
function itemCard(draft, item, staff, refresh) {
  const [fields, remarks, mark, problem] = [
    h('div', 'fields'),
    h('div', 'stack'),
    h('span', 'tag pending'),
    problemLine(),
  ];
  const andRefresh = (/** @type {() => Promise<unknown>} */ work) => () => work().finally(refresh);
  /** Edits go one after another, each on the revision that the last one left. */
  let saving = Promise.resolve();

  const showFields = parts(fields, (name, /** @type {Item['fields'][string]} */ { redacted }) => {
    const { node, control, get, set } = field(name, staff);
    const note = node.appendChild(h('small', 'quiet'));
    const edit = andRefresh(() => k3.drafts.edit(draft, item.id, item.revision, { [name]: get() }));
    control.onchange = () => (saving = saving.then(() => reporting(problem, edit)));
    return {
      node,
      update({ base, proposed, input, editedBy }) {
        control.disabled = redacted === true || item.mark === 'stale';
        if (redacted) return set(t('hidden'));
        if (control !== document.activeElement && !problem.textContent)
          set((editedBy === 'user' ? input : proposed) ?? base ?? '');
        const was = base !== undefined && base !== null && `${t('was')} ${shown(name, base, staff)}`;
        note.textContent = [was, editedBy === 'user' && t('edited')].filter(Boolean).join(' · ');
      },
    };
  });

  const discard = button(
    t('discard'),
    problem,
    andRefresh(() => k3.drafts.discard(draft, item.id)),
  );
  const rebase = button(
    t('rebase'),
    problem,
    andRefresh(() => k3.drafts.rebase(draft, item.id)),
    'primary',
  );
  // Not while the last edit has been refused: the member would apply the value before it.
  const handOver = () => saving.then(() => problem.textContent || k3.drafts.apply(draft));
  const apply = h('button', { className: 'primary', onclick: handOver }, t('apply'));
  const target =
    item.target && h('a', { href: pageOf(idOf(item.target)) }, item.dryRun.base?.name ?? idOf(item.target));
  return {
    node: h(
      'article',
      'card stack proposed',
      h('div', 'row', h('strong', {}, titleOf(item.op)), target, h('span', 'grow'), mark),
      fields,
      remarks,
      h('div', 'row', h('span', 'grow'), discard, rebase, apply),
      problem, // last, so that its going does not move a button in mid-click
    ),
    /** @param {{ item: Item }} now */
    update(now) {
      item = now.item;
      const { consequences = [], issues = [] } = item.dryRun;
      apply.hidden = item.mark === 'stale';
      rebase.hidden = !apply.hidden;
      mark.textContent = t(apply.hidden ? 'stale' : 'pending');
      showFields(new Map(Object.entries(item.fields).filter(([name]) => name !== 'id')));
      remarks.replaceChildren(
        ...consequences.map(({ text }) => h('p', {}, text)),
        ...issues.map(({ message }) => h('p', 'notice', message)),
      );
    },
  };
}

/** @returns {Promise<View>} */
export async function draftsPage() {
  const { node, refresh } = await reviewList(await staffNames(), () => true, t('noDrafts'));
  return { nodes: [h('h1', {}, t('drafts')), node], unsaved: () => true, refresh };
}
