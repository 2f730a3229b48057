// The k3 bridge, between an app's page and the Countersign workbench that frames it.
// It speaks only to the parent window, and only if that has this script's origin.
// No message writes anything: they sign the page in, say what is on screen, and fill unsaved forms.
(() => {
  'use strict';
  const home = document.currentScript.src.replace(/\/app\/v1\/bridge\.js([?#].*)?$/, '');
  const workbench = new URL(home).origin;
  const framed = window.parent !== window;
  const patience = 15_000;
  const renewBefore = 60_000;

  const listeners = { fill: new Set(), changed: new Set(), context: new Set() };
  const waiting = new Map();
  let asked = 0;

  const tell = (type, data, id) => framed && window.parent.postMessage({ k3: 1, type, data, id }, workbench);

  const ask = (type) =>
    new Promise((resolve, reject) => {
      if (!framed) throw new Error('This page is not open in Countersign.');
      const id = ++asked;
      const settle = ({ data, error }) => {
        clearTimeout(timer);
        waiting.delete(id);
        if (error) reject(new Error(error));
        else resolve(data);
      };
      const timer = setTimeout(settle, patience, { error: `Countersign at ${workbench} did not answer.` });
      waiting.set(id, settle);
      tell(type, undefined, id);
    });

  window.addEventListener('message', ({ source, origin, data: message }) => {
    if (source !== window.parent || origin !== workbench || message?.k3 !== 1) return;
    if (message.type === 'answer') waiting.get(message.id)?.(message);
    else if (Object.hasOwn(listeners, message.type)) for (const listener of listeners[message.type]) listener(message.data);
  });

  let signIn;
  let renewAt = 0;
  function session() {
    if (Date.now() >= renewAt) {
      renewAt = Infinity;
      signIn = ask('signIn');
      signIn.then(
        ({ expiresIn }) => (renewAt = Date.now() + expiresIn * 1000 - renewBefore),
        () => (renewAt = 0),
      );
    }
    return signIn;
  }
  const token = async () => (await session()).token;

  // A number that JavaScript would round comes as raw JSON, which JSON.stringify writes back as it was.
  const parse = (text) =>
    JSON.parse(text, (_, value, context) =>
      typeof value === 'number' && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value,
    );

  async function call(method, path, body) {
    const response = await fetch(`${home}/app/v1${path}`, {
      method,
      body: body && JSON.stringify(body),
      credentials: 'omit',
      headers: { Authorization: `Bearer ${await token()}`, 'Content-Type': 'application/json' },
    });
    const answer = parse(await response.text());
    if (response.ok) return answer;
    throw Object.assign(new Error(answer.error.message), { code: answer.error.code, status: response.status });
  }

  const draft = (id) => `/drafts/${encodeURIComponent(id)}`;
  const item = (id, itemId) => `${draft(id)}/items/${encodeURIComponent(itemId)}`;
  const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));

  const ready = session().then(({ member, locale, theme }) => ({ member, locale, theme }));
  ready.catch(() => {}); // a page that is opened by itself need not wait for it

  window.k3 = Object.freeze({
    home,
    framed,
    ready,
    token,
    async fetch(resource, options) {
      const request = new Request(resource, options);
      if (new URL(request.url).origin !== location.origin) throw new Error("k3.fetch reaches only the app's own origin.");
      request.headers.set('K3-App-Token', await token());
      if (!request.headers.has('Accept')) request.headers.set('Accept', 'application/json');
      return fetch(request);
    },
    // As text, so that no digit is lost and nothing but data can cross.
    present: (presence = {}) => void tell('present', JSON.stringify({ ...presence, route: location.pathname + location.search + location.hash })),
    on(type, listener) {
      const hear = type === 'fill' ? (text) => listener(parse(text)) : listener;
      listeners[type].add(hear);
      return () => void listeners[type].delete(hear);
    },
    open: (reference) => void tell('open', reference),
    toast: (text) => void tell('toast', text),
    drafts: Object.freeze({
      list: (filter = {}) => call('GET', `/drafts?${query(filter)}`),
      get: (id) => call('GET', draft(id)),
      edit: (id, itemId, revision, fields, pick) => moved(call('PATCH', item(id, itemId), { revision, fields, pick })),
      discard: (id, itemId) => moved(call('POST', `${item(id, itemId)}/abandon`, {})),
      rebase: (id, itemId) => moved(call('POST', `${item(id, itemId)}/rebase`, {})),
      apply: (id) => void tell('review', id),
    }),
    provenance: (ref) => call('GET', `/provenance?${query({ ref })}`),
  });

  window.k3.present(); // a new page has nothing selected

  // The workbench may be showing the same draft.
  function moved(change) {
    return change.finally(() => tell('moved'));
  }
})();
