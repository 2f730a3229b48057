// The ways into the panel from the workbench's frame.
import { AppWindow } from 'lucide-react';
import { lazy, Suspense, useEffect } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { changePanel, closePanel, openPanel, useApps, usePanel } from './panel';
import { appIdOf } from './references';

const AppPanel = lazy(() => import('./AppPanel'));

export function OpenApp() {
  const { path } = usePanel();
  return <Suspense>{path !== undefined && <AppPanel path={path} />}</Suspense>;
}

export function AppItems() {
  const { path, inFront } = usePanel();
  const navigate = useNavigate();
  const { pathname, search } = useLocation();
  function toggle(id: string, isOpen: boolean) {
    if (!isOpen) openPanel(id);
    else if (inFront) closePanel();
    else changePanel({ inFront: true });
    void navigate(pathname + search, { replace: true }); // closes the phone's drawer
  }
  return useApps().data?.map(({ id, name }) => {
    const isOpen = path !== undefined && appIdOf(path) === id;
    return (
      <button key={id} className="bare nav-item" aria-pressed={isOpen} onClick={() => toggle(id, isOpen)}>
        <AppWindow />
        <span className="clipped">{name}</span>
      </button>
    );
  });
}

/** Where a link to a record leads from outside the workbench. */
export function AppLanding() {
  const { pathname, search, hash } = useLocation();
  const navigate = useNavigate();
  useEffect(() => {
    const path = pathname.replace(/^\/apps\/?/, '');
    const [, draft] = /^draft\/(.+)/.exec(path) ?? [];
    if (!draft) openPanel(path + search + hash);
    void navigate(draft ? `/proposals/${draft}` : '/', { replace: true });
  }, [pathname, search, hash, navigate]);
  return null;
}
