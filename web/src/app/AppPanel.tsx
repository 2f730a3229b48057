import { Button } from 'antd';
import { ArrowLeft, SearchX, X } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { Note } from '../ui/Note';
import { Empty, Loaded, Loading } from '../ui/states';
import { changePanel, closePanel, openPanel, useApps, usePanel } from './panel';
import { addressOf, type App, appIdOf, routePath } from './references';
import { useAppText } from './text';
import { useBridge } from './useBridge';
import './app.css';

/** An app beside the workbench's page, or in front of it where there is no room for both. */
export default function AppPanel({ path }: { path: string }) {
  const t = useAppText();
  const apps = useApps();
  const { opening, inFront, presence } = usePanel();
  const app = apps.data?.find(({ id }) => id === appIdOf(path));
  const address = app && addressOf(app, path);
  const here = (presence?.route ?? (address && new URL(address).pathname))?.split(/[?#]/)[0];
  return (
    <aside className="app-panel" aria-label={app?.name ?? t('app')} data-in-front={inFront}>
      <header>
        <Button
          className="app-back"
          type="text"
          icon={<ArrowLeft />}
          aria-label={t('back')}
          onClick={() => changePanel({ inFront: false })}
        />
        <h2 className="clipped" title={app?.origin}>
          {app?.name}
        </h2>
        <div className="app-pages">
          {app?.nav.map(({ label, route }) => (
            <button
              key={route + label}
              className="bare"
              aria-current={here === route || here?.startsWith(`${route}/`) ? 'page' : undefined}
              onClick={() => openPanel(routePath(app, route))}
            >
              {label}
            </button>
          ))}
        </div>
        <Button type="text" icon={<X />} aria-label={t('close')} title={t('close')} onClick={closePanel} />
      </header>
      <Loaded query={apps}>
        {() =>
          // An app on this very host would get the member's cookie.
          app && address && new URL(address).hostname !== location.hostname ? (
            <Frame key={opening} app={app} address={address} />
          ) : (
            <Empty icon={SearchX} title={t(!app ? 'noApp' : address ? 'sameHost' : 'noPage')} />
          )
        }
      </Loaded>
    </aside>
  );
}

function Frame({ app, address }: { app: App; address: string }) {
  const t = useAppText();
  const frame = useRef<HTMLIFrameElement>(null);
  const [loaded, setLoaded] = useState(false);
  const [blocked, setBlocked] = useState(false);
  useBridge(app, frame);
  useEffect(() => {
    // The content policy names the apps that there were when this page was loaded.
    const notice = ({ effectiveDirective, blockedURI }: SecurityPolicyViolationEvent) =>
      setBlocked(effectiveDirective === 'frame-src' && URL.parse(blockedURI)?.origin === app.origin);
    document.addEventListener('securitypolicyviolation', notice);
    return () => {
      document.removeEventListener('securitypolicyviolation', notice);
      changePanel({ presence: undefined });
    };
  }, [app.origin]);
  if (blocked) {
    const reload = (
      <Button size="small" onClick={() => location.reload()}>
        {t('reload')}
      </Button>
    );
    return <Note action={reload}>{t('isNew')}</Note>;
  }
  return (
    <div className="app-frame">
      {!loaded && <Loading />}
      <iframe
        ref={frame}
        title={app.name}
        src={address}
        // Its own origin is another than ours. It cannot move this page, or raise a dialog over it.
        sandbox="allow-scripts allow-same-origin allow-forms allow-popups allow-downloads"
        data-loaded={loaded || undefined}
        onLoad={() => setLoaded(true)}
      />
    </div>
  );
}
