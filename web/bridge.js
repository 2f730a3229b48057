// The k3 bridge, between an app's page and the Countersign workbench that frames it.
// It speaks only to the parent window, and only if that has this script's origin.
// No message writes anything: they sign the page in, say what is on screen, and fill unsaved forms.
(() => {
  'use strict';
  /**
   * @typedef {{ token: string, expiresIn: number, member: object, locale: string, theme: string }} Session
   * @typedef {{ data?: Session, error?: string }} Answer
   * @typedef {(data: unknown) => void} Listener
   */
  const { src } = /** @type {HTMLScriptElement} */ (document.currentScript);
  const home = src.replace(/\/app\/v1\/bridge\.js([?#].*)?$/, '');
  const workbench = new URL(home).origin;
  const framed = window.parent !== window;
  const patience = 15_000;
  const renewBefore = 60_000;

  /** @type {Map<string, Set<Listener>>} */
  const listeners = new Map(['fill', 'changed', 'context'].map((type) => [type, new Set()]));
  /** @type {Map<number, (answer: Answer) => void>} */
  const waiting = new Map();
  let asked = 0;

  /** @param {string} type @param {string} [data] @param {number} [id] */
  function tell(type, data, id) {
    if (framed) window.parent.postMessage({ k3: 1, type, data, id }, workbench);
  }

  window.addEventListener('message', ({ source, origin, data: message }) => {
    if (source !== window.parent || origin !== workbench || message?.k3 !== 1) return;
    if (message.type === 'answer') waiting.get(message.id)?.(message);
    const data = message.type === 'fill' ? parse(message.data) : message.data;
    for (const listener of listeners.get(message.type) ?? []) listener(data);
  });

  /** @returns {Promise<Session>} */
  const signIn = () =>
    new Promise((resolve, reject) => {
      if (!framed) throw new Error('This page is not open in Countersign.');
      const id = ++asked;
      /** @param {Answer} answer */
      const settle = ({ data, error }) => {
        clearTimeout(timer);
        waiting.delete(id);
        if (data) resolve(data);
        else reject(new Error(error));
      };
      const timer = setTimeout(() => settle({ error: `Countersign at ${workbench} did not answer.` }), patience);
      waiting.set(id, settle);
      tell('signIn', undefined, id);
    });

  /** @type {Promise<Session>} */
  let current;
  let renewAt = 0;
  function session() {
    if (Date.now() >= renewAt) {
      renewAt = Infinity;
      current = signIn();
      current.then(
        ({ expiresIn }) => (renewAt = Date.now() + expiresIn * 1000 - renewBefore),
        () => (renewAt = 0),
      );
    }
    return current;
  }
  const token = async () => (await session()).token;

  /**
   * A number that JavaScript would change comes as raw JSON, which JSON.stringify writes back as it was.
   * @param {string} text
   */
  function parse(text) {
    const { rawJSON } = /** @type {JSON & { rawJSON: (text: string) => object }} */ (JSON);
    /** @param {string} _ @param {unknown} value @param {{ source: string }} [context] */
    const revive = (_, value, context) =>
      typeof value === 'number' && context && String(value) !== context.source ? rawJSON(context.source) : value;
    return JSON.parse(text, revive);
  }

  /** @param {string} method @param {string} path @param {object} [body] */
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

  /**
   * Changes an item, and tells the workbench, which may be showing it.
   * @param {string} method @param {string} draft @param {string} item @param {string} verb
   */
  const change = (method, draft, item, verb, body = {}) =>
    call(method, `/drafts/${encodeURIComponent(draft)}/items/${encodeURIComponent(item)}${verb}`, body).finally(() =>
      tell('moved'),
    );

  /** @param {Record<string, string>} values */
  const query = (values) => new URLSearchParams(Object.entries(values).filter(([, value]) => value));

  // As text, so that no digit is lost and nothing but data can cross.
  const present = (presence = {}) =>
    tell('present', JSON.stringify({ ...presence, route: location.pathname + location.search + location.hash }));

  const ready = session().then(({ member, locale, theme }) => ({ member, locale, theme }));
  ready.catch(() => undefined); // a page that is opened by itself need not wait for it
  present(); // a new page has nothing selected

  const k3 = {
    home,
    framed,
    ready,
    token,
    present,
    /** @param {RequestInfo | URL} resource @param {RequestInit} [options] */
    async fetch(resource, options) {
      const request = new Request(resource, options);
      if (new URL(request.url).origin !== location.origin) throw new Error("k3.fetch reaches only the app's origin.");
      request.headers.set('K3-App-Token', await token());
      if (!request.headers.has('Accept')) request.headers.set('Accept', 'application/json');
      return fetch(request);
    },
    /** @param {string} type @param {Listener} listener */
    on(type, listener) {
      const set = listeners.get(type);
      if (!set) throw new Error(`The bridge has no event "${type}".`);
      set.add(listener);
      return () => void set.delete(listener);
    },
    /** @param {string} reference */
    open: (reference) => tell('open', reference),
    /** @param {string} text */
    toast: (text) => tell('toast', text),
    /** @param {string} ref */
    provenance: (ref) => call('GET', `/provenance?${query({ ref })}`),
    drafts: {
      list: (filter = {}) => call('GET', `/drafts?${query(filter)}`),
      /** @param {string} draft */
      get: (draft) => call('GET', `/drafts/${encodeURIComponent(draft)}`),
      /** @param {string} draft @param {string} item @param {number} revision @param {object} fields @param {object} [pick] */
      edit: (draft, item, revision, fields, pick) => change('PATCH', draft, item, '', { revision, fields, pick }),
      /** @param {string} draft @param {string} item */
      discard: (draft, item) => change('POST', draft, item, '/abandon'),
      /** @param {string} draft @param {string} item */
      rebase: (draft, item) => change('POST', draft, item, '/rebase'),
      /** @param {string} draft */
      apply: (draft) => tell('review', draft),
    },
  };
  Object.assign(window, { k3 });
})();
