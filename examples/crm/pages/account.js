import { dryRun, execute, idOf, pageOf, refOf, request, staffNames } from './api.js';
import { button, go, h, problemLine, reporting } from './dom.js';
import { field } from './fields.js';
import { reviewList } from './review.js';
import { language, money, t, titleOf } from './text.js';

const editable = /** @type {const} */ (['name', 'status', 'owner', 'city', 'phone', 'note']);

/**
 * The form for a new customer or for a change. The assistant can fill it in; only the member saves it.
 * @param {string} op @param {Partial<Account>} account @param {Map<string, string>} staff @param {string} [version]
 */
function accountForm(op, account, staff, version) {
  const fields = editable.map((name) => {
    const made = field(name, account.id ? staff : new Map([['', t('me')], ...staff]));
    made.set(account[name] ?? '');
    return { name, before: made.get(), ...made };
  });
  const changes = () => Object.fromEntries(fields.filter((f) => f.get() !== f.before).map((f) => [f.name, f.get()]));
  const [notice, problem] = [h('p', { className: 'notice', role: 'status' }), problemLine()];
  const save = h('button', 'primary', t('save'));
  const buttons = h('div', 'row', save, h('a', { href: account.id ? location.href : '/accounts' }, t('cancel')));
  const form = h('form', 'card stack', notice, h('div', 'fields', ...fields.map(({ node }) => node)), problem, buttons);
  form.onsubmit = async (event) => {
    event.preventDefault();
    save.disabled = true;
    await reporting(problem, async () => {
      const { ref = '' } = await execute(op, { ...(account.id && { id: account.id }), ...changes() }, version);
      k3.toast(t('saved'));
      go(pageOf(idOf(ref)));
    });
    save.disabled = false;
  };
  return {
    form,
    buttons,
    problem,
    unsaved: () => Object.keys(changes()).length > 0,
    /** @param {string} filledOp @param {Values} values */
    fill(filledOp, values) {
      if (filledOp !== op) return;
      for (const { name, set, control } of fields) {
        if (values[name] === undefined) continue;
        set(values[name]);
        control.classList.add('filled');
        notice.textContent = t('filled');
      }
    },
  };
}

/** @returns {Promise<View>} */
export async function newAccountPage() {
  const staff = await staffNames();
  const review = await reviewList(staff, ({ op }) => op === 'createAccount');
  const { form, fill, unsaved } = accountForm('createAccount', { status: 'lead' }, staff);
  const presence = { form: { op: 'createAccount' } };
  return {
    nodes: [h('h1', {}, t('createAccount')), review.node, form],
    presence,
    fill,
    unsaved,
    refresh: review.refresh,
  };
}

/** @param {string} id @returns {Promise<View>} */
export async function accountPage(id) {
  // A change of nothing gives the record with its version. A member who cannot change it just reads it.
  const [{ base, baseVersion }, staff] = await Promise.all([
    dryRun('updateAccount', { id }).catch(() => /** @type {Result} */ ({})),
    staffNames(),
  ]);
  /** @type {Account} */
  const account = base ?? (await request(pageOf(id)));
  const [review, visits, history] = await Promise.all([
    reviewList(staff, ({ target }) => target === refOf(id)),
    visitsTo(id, staff),
    historyOf(id),
  ]);
  const { form, buttons, problem, fill, unsaved } = accountForm('updateAccount', account, staff, baseVersion);
  buttons.append(
    h('span', 'grow'),
    button(t('delete'), problem, () => askToDelete(id), 'danger'),
  );
  const { name, status, owner } = account;
  return {
    nodes: [
      h(
        'div',
        {},
        h('div', 'row', h('h1', {}, name), h('span', `tag ${status}`, t(status))),
        h('p', 'quiet', `${t('creditLimit')} ${money(account.creditLimit)}`),
      ),
      review.node,
      form,
      visits,
      history,
    ],
    presence: {
      selection: [{ type: 'account', id, fields: { name, status, owner } }],
      form: { op: 'updateAccount', id },
    },
    fill,
    unsaved,
    refresh: review.refresh,
  };
}

/** @param {string} title @param {[string, string][]} lines */
const section = (title, lines) =>
  lines.length > 0 &&
  h(
    'section',
    'card',
    h('h2', {}, title),
    ...lines.map(([text, aside]) => h('p', 'row', h('span', 'grow', text), h('span', 'quiet', aside))),
  );

/** @param {string} id @param {Map<string, string>} staff */
async function visitsTo(id, staff) {
  /** @type {Page<Visit>} */
  const { items } = await request(`/visits?${new URLSearchParams({ account: id })}`);
  return section(
    t('visits'),
    items.map(({ host, date }) => [staff.get(host) ?? host, date]),
  );
}

/** @param {string} id */
async function historyOf(id) {
  // Countersign may refuse this, which is no reason to keep the customer from the member.
  const { provenance } = await k3.provenance(refOf(id)).catch(() => ({ provenance: [] }));
  return section(
    t('history'),
    provenance.map(({ op, via, name, subject, at }) => [
      `${titleOf(op)} · ${name ?? subject} · ${t(via === 'policy' ? 'byRule' : 'byMember')}`,
      new Date(at).toLocaleString(language(), { dateStyle: 'medium', timeStyle: 'short' }),
    ]),
  );
}

/** @param {string} id */
async function askToDelete(id) {
  const { consequences = [], baseVersion } = await dryRun('deleteAccount', { id });
  const problem = problemLine();
  const remove = async () => {
    await execute('deleteAccount', { id }, baseVersion);
    dialog.close();
    go('/accounts');
  };
  /** @type {HTMLDialogElement} */
  const dialog = h(
    'dialog',
    { className: 'card', ariaLabel: t('deleteAccount'), onclose: () => dialog.remove() },
    h(
      'div',
      'stack',
      h('h2', {}, t('deleteAccount')),
      ...consequences.map(({ text }) => h('p', {}, text)),
      problem,
      h(
        'div',
        'row',
        h('span', 'grow'),
        button(t('cancel'), problem, () => dialog.close()),
        button(t('delete'), problem, remove, 'danger'),
      ),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
}
