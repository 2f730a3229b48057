// The workbench's end of the bridge; the page's end is bridge.js. No message writes anything.
import { App as Antd } from 'antd';
import { type RefObject, useEffect, useEffectEvent } from 'react';
import { useNavigate } from 'react-router';
import { api, type Schemas } from '../api/client';
import { isRecord, toJson } from '../api/json';
import { accountKey, queryClient } from '../api/queries';
import { useLanguage } from '../i18n';
import { useAccount } from '../session/account';
import { useScheme } from '../theme/Theme';
import { changePanel, openPanel, rememberPath } from './panel';
import { readPresence } from './presence';
import { type App, pathOf, routePath } from './references';

const maxToast = 200;
/** Gathers the items of one apply into one signal. */
const settleDelay = 200;

/** What a manifest must ask for, by the type of message. */
const needs: Partial<Record<string, string>> = {
  present: 'presence',
  open: 'nav.open',
  toast: 'ui.toast',
  review: 'draft.read',
  moved: 'draft.read',
};

const post = (frame: HTMLIFrameElement | null, app: App, message: object) =>
  frame?.contentWindow?.postMessage({ k3: 1, ...message }, app.origin);

/** Calls back when an item of the app is proposed, edited or decided, as far as the workbench has seen. */
function watchItems(app: App, changed: () => void) {
  const seen = new Map<string, string>();
  let timer = 0;
  const unsubscribe = queryClient.getQueryCache().subscribe((event) => {
    const [kind, id, ...more] = event.query.queryKey as string[];
    const proposal = event.query.state.data as Schemas['Proposal'] | undefined;
    if (event.type !== 'updated' || kind !== 'proposal' || !id || more.length > 0 || !proposal) return;
    const own = proposal.items.filter(({ capability }) => capability in app.ops);
    const standing = toJson(own.map(({ state, revision }) => [state, revision]));
    if (own.length === 0 || seen.get(id) === standing) return;
    seen.set(id, standing);
    clearTimeout(timer);
    timer = window.setTimeout(changed, settleDelay);
  });
  return () => {
    unsubscribe();
    clearTimeout(timer);
  };
}

export function useBridge(app: App, frame: RefObject<HTMLIFrameElement | null>) {
  const navigate = useNavigate();
  const { message: toasts } = Antd.useApp();
  const { name } = useAccount().member;
  const locale = useLanguage();
  const theme = useScheme();

  async function signIn() {
    const { token, origin, subject, expiresIn } = await api.post('/apps/{id}/token', {
      params: { path: { id: app.id } },
    });
    if (origin !== app.origin) throw new Error('the app has moved');
    return { token, expiresIn, member: { id: subject, name }, locale, theme };
  }

  function review(id: string) {
    changePanel({ inFront: false });
    void navigate(`/proposals/${encodeURIComponent(id)}`);
  }

  const hear = useEffectEvent(({ source, origin, data: message }: MessageEvent<unknown>) => {
    if (!source || source !== frame.current?.contentWindow || origin !== app.origin) return;
    if (!isRecord(message) || message.k3 !== 1 || typeof message.type !== 'string') return;
    const { type, id, data } = message;
    const text = typeof data === 'string' ? data : '';
    if (type !== 'signIn' && !app.capabilities.includes(needs[type] ?? '')) return;
    switch (type) {
      case 'signIn':
        signIn().then(
          (data) => post(frame.current, app, { type: 'answer', id, data }),
          () => post(frame.current, app, { type: 'answer', id, error: 'Countersign could not sign this page in.' }),
        );
        break;
      case 'present': {
        const presence = readPresence(app, text);
        if (presence?.route) rememberPath(routePath(app, presence.route));
        changePanel({ presence });
        break;
      }
      case 'open': {
        const path = pathOf(text);
        if (path?.startsWith('draft/')) review(path.slice('draft/'.length));
        else if (path) openPanel(path);
        break;
      }
      case 'toast':
        void toasts.info({ key: app.id, content: `${app.name}: ${text.slice(0, maxToast)}` });
        break;
      case 'review':
        review(text);
        break;
      case 'moved':
        for (const queryKey of [['proposal'], accountKey]) void queryClient.invalidateQueries({ queryKey });
    }
  });

  useEffect(() => {
    const tell = (type: string, data?: unknown) => post(frame.current, app, { type, data });
    const listener = (event: MessageEvent<unknown>) => hear(event);
    const unwatch = watchItems(app, () => tell('changed'));
    changePanel({ tell });
    window.addEventListener('message', listener);
    return () => {
      window.removeEventListener('message', listener);
      unwatch();
      changePanel({ tell: undefined });
    };
  }, [app, frame]);

  // A page that has not loaded yet learns these when it signs in.
  useEffect(() => {
    if (frame.current?.dataset.loaded) post(frame.current, app, { type: 'context', data: { locale, theme } });
  }, [app, frame, locale, theme]);
}
