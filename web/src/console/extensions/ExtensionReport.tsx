import type { Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { RiskBadge } from '../capabilities/badges';
import { FileProblems } from '../skills/FileProblems';
import { useExtensionText } from './text';

export const isExtension = (paths: string[]) =>
  paths.some((path) => /^([^/]+\/)?extension\.json$|^[^/]+\.amble-extension$/i.test(path));

/** What importing an extension would bring. */
export function ExtensionReport({ extension, problems }: Schemas['ExtensionImportReport']) {
  const t = useExtensionText();
  return (
    <div className="stack" role="status">
      {extension && (
        <section className="tile sheet">
          <header>
            <h2>{extension.name}</h2>
            <code className="chip">
              {extension.id} {extension.version}
            </code>
          </header>
          <p className="faint">{t('skills', { codes: extension.skills.join(', ') || '—' })}</p>
          <ul className="lines">
            {extension.operations.map(({ code, title, review }) => (
              <li key={code}>
                <span className="grows clipped">{title}</span>
                {review.hidden && <small className="faint">{t('pageOnly')}</small>}
                <RiskBadge review={review} />
              </li>
            ))}
          </ul>
        </section>
      )}
      {!!extension?.operations.length && <Note tone="seal">{t('pending')}</Note>}
      {!!extension?.replaces.length && (
        <Note tone="info">{t('replaces', { codes: extension.replaces.join(', ') })}</Note>
      )}
      <FileProblems problems={problems.filter(({ message }) => !message.startsWith('handlers are not run'))} />
    </div>
  );
}
