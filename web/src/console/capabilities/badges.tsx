import { Badge } from '../../ui/Note';
import { useRoleNames } from '../../ui/roles';
import { useCommonText } from '../../ui/text';
import type { Review, Status } from './queries';
import { useCapabilityText } from './text';

const riskTones = { read: 'neutral', write: 'info', funds: 'seal', approval: 'seal' } as const;

export function RiskBadge({ review: { risk, kind } }: { review: Review }) {
  const t = useCommonText();
  return (
    <Badge tone={riskTones[risk]}>
      {t(`risk.${risk}`)}
      {risk === 'write' && ` · ${t(`kind.${kind ?? 'action'}`)}`}
    </Badge>
  );
}

export function StatusMark(props: { status: Status; returned: boolean; gone?: boolean; endorsed?: boolean }) {
  const { status, returned, gone, endorsed } = props;
  const shown = gone && status === 'pending' ? 'gone' : returned ? 'returned' : status;
  return (
    <span className="status-mark" data-status={shown}>
      {useCapabilityText()(`status.${endorsed ? 'endorsed' : shown}`)}
    </span>
  );
}

/** Which records, and for whom if not for everyone. */
export function Reach({ review: { scope, roles } }: { review: Review }) {
  const t = useCapabilityText();
  const roleNames = useRoleNames();
  return (
    <span className="reach">{[t(`scope.${scope.kind}`), roleNames(roles ?? [])].filter(Boolean).join(' · ')}</span>
  );
}

/** Such as GET /customers. */
export function Operation({ children }: { children: string }) {
  const [method, ...path] = children.split(' ');
  return (
    <code className="operation">
      <b>{method}</b> {path.join(' ')}
    </code>
  );
}
