import { Link } from 'react-router';
import type { Schemas } from '../../api/client';
import { Badge } from '../../ui/Note';
import { useRoleNames } from '../../ui/roles';
import { useCommonText } from '../../ui/text';
import { RiskBadge, StatusMark } from '../capabilities/badges';
import { Changed } from '../review/Diff';
import { useAppsText } from './text';

const levels = ['l0', 'l1', 'l2', 'l3'] as const;

/** The level that the contract tests have proved. What the manifest claims counts for nothing. */
export function Level({ proved }: { proved?: number }) {
  const t = useAppsText();
  const level = levels[proved ?? -1];
  if (level) return <Badge tone="good">{t(`level.${level}`)}</Badge>;
  return <Badge tone={proved === undefined ? 'warn' : 'bad'}>{t(proved === undefined ? 'untested' : 'failed')}</Badge>;
}

export function Changes({ changes }: { changes: Schemas['AppChange'][] }) {
  const t = useAppsText();
  return (
    <div className="stack">
      {changes.map(({ path, before, after }) => (
        <Changed key={path} path={path} before={before} after={after} labels={[t('before'), t('after')]} />
      ))}
    </div>
  );
}

export function Capabilities({ list, linked }: { list: Schemas['AppCapability'][]; linked?: boolean }) {
  const t = useAppsText();
  const common = useCommonText();
  return (
    <ul className="lines app-lines">
      {list.map(({ code, title, status, review }) => (
        <li key={code}>
          <div>
            {linked ? <Link to={`/console/capabilities/${code}`}>{title}</Link> : title}
            <code className="faint">{code}</code>
          </div>
          <div className="row">
            {review.hidden && <Badge>{t('hidden')}</Badge>}
            {review.risk === 'read' && review.redact && (
              <Badge>{t('redacts', { fields: review.redact.join(', ') })}</Badge>
            )}
            {review.impact && review.impact !== 'low' && <Badge tone="warn">{common(`impact.${review.impact}`)}</Badge>}
            <RiskBadge review={review} />
            <StatusMark status={status} returned={false} />
          </div>
        </li>
      ))}
    </ul>
  );
}

/** Returns a function that names a role, also one of the protocol's own. */
export function useRoleName() {
  const t = useAppsText();
  const roleNames = useRoleNames();
  return (role: string) => (role === 'tenant.member' ? t('everyMember') : roleNames([role.replace(/^tenant\./, '')]));
}
