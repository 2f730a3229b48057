import type { MouseEvent, ReactNode } from 'react';
import { Link, useMatch } from 'react-router';
import type { Schemas } from '../api/client';
import { isRecord, toText } from '../api/json';
import { openPanel, useApps } from './panel';
import { addressOf, appIdOf, fillRoute, pageOf, pathOf, routePath } from './references';
import { useAppText } from './text';

/** A k3:// reference, or the workbench's page for one, opens the panel. Any other address opens a tab. */
export function RecordLink({ href, children }: { href: string; children: ReactNode }) {
  const path = pathOf(href);
  if (path?.startsWith('draft/')) return <Link to={`/apps/${path}`}>{children}</Link>;
  return path === undefined ? (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    <PanelLink path={path}>{children}</PanelLink>
  );
}

/** It is only text unless it leads somewhere in an app that the member may open. */
function PanelLink({ path, children }: { path: string; children: ReactNode }) {
  const t = useAppText();
  const hasPanel = !useMatch('/console/*');
  const app = useApps().data?.find(({ id }) => id === appIdOf(path));
  if (!app || !addressOf(app, path)) return children;
  function open(event: MouseEvent) {
    if (!hasPanel || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    openPanel(path);
  }
  return (
    <a href={pageOf(path)} title={t('openIn', { app: app.name })} onClick={open}>
      {children}
    </a>
  );
}

/** Leads to the app's own page for reviewing an item, if its op has one. */
export function ReviewInApp({ proposal, item }: { proposal: string; item: Schemas['Item'] }) {
  const t = useAppText();
  const app = useApps().data?.find(({ ops }) => item.capability in ops);
  const { review } = app?.ops[item.capability] ?? {};
  const input = isRecord(item.input) ? item.input : {};
  const target = item.ref && decodeURIComponent(item.ref.slice(item.ref.lastIndexOf('/') + 1));
  const route = review && fillRoute(review, (name) => (name === 'target' ? target : toText(input[name])));
  if (!app || !route || (item.state !== 'pending' && item.state !== 'stale')) return null;
  return (
    <PanelLink path={`${routePath(app, route)}?agentReview=${proposal}.${item.id}`}>
      {t('reviewIn', { app: app.name })}
    </PanelLink>
  );
}
