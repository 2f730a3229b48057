import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Operation } from '../capabilities/badges';
import { Fold } from '../kit/Fold';
import { useImportText } from './text';

/** What an import did, or would do. */
export function Report({
  report,
  busy,
}: {
  report: Omit<Schemas['ImportReport'], 'title' | 'baseUrl' | 'tags'>;
  busy: boolean;
}) {
  const t = useImportText();
  const codes = (list: string[]) => list.map((code) => <code key={code}>{code}</code>);
  const lists: Record<'gone' | 'changed' | 'skipped' | 'problems' | 'added' | 'refreshed', ReactNode[]> = {
    gone: codes(report.gone),
    changed: codes(report.changed),
    skipped: report.skipped.map(({ method, path, reason }) => (
      <div key={method + path}>
        <Operation>{`${method} ${path}`}</Operation>
        <p lang="en">{reason}</p>
      </div>
    )),
    problems: report.problems.map(({ line, message }, index) => (
      <p key={index}>
        {line > 0 && <span className="faint">{t('line', { line })} </span>}
        <span lang="en">{message}</span>
      </p>
    )),
    added: codes(report.added),
    refreshed: codes(report.refreshed),
  };
  const counts = [
    ['added', report.added.length],
    ['changed', report.changed.length],
    ['unchanged', report.unchanged + report.refreshed.length],
    ['skipped', report.skipped.length],
  ] as const;
  return (
    <div className="stack" aria-busy={busy}>
      <div className="figures">
        {counts.map(([name, count]) => (
          <span key={name}>
            <strong>{count}</strong> {t(name)}
          </span>
        ))}
      </div>
      {report.changed.length > 0 && <Note tone="warn">{t('changedHint')}</Note>}
      {report.gone.length > 0 && <Note tone="warn">{t('goneHint')}</Note>}
      <div>
        {(Object.keys(lists) as (keyof typeof lists)[]).map(
          (name) =>
            lists[name].length > 0 && (
              <Fold key={name} summary={`${t(name)} (${lists[name].length})`} open={lists[name].length <= 12}>
                <ul className="lines report-list" tabIndex={0} aria-label={t(name)}>
                  {lists[name].map((line, index) => (
                    <li key={index}>{line}</li>
                  ))}
                </ul>
              </Fold>
            ),
        )}
      </div>
    </div>
  );
}
