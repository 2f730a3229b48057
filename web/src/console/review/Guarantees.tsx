import { CircleCheck, Info, TriangleAlert } from 'lucide-react';
import type { Schemas } from '../../api/client';
import { isRecord, toText } from '../../api/json';
import { Section } from '../../ui/Page';
import { type Detail, neverRuns, type Review } from '../capabilities/queries';
import { useSafetyText } from './safetyText';

type Text = ReturnType<typeof useSafetyText>;

const marks = {
  holds: { Icon: CircleCheck, tone: 'good' },
  gap: { Icon: TriangleAlert, tone: 'warn' },
  note: { Icon: Info, tone: 'neutral' },
} as const;

type Statement = [mark: keyof typeof marks, words: string];

/** The name of a header or an argument, or nothing while the reviewer has yet to give one. */
export const carrierName = (carrier?: Schemas['Carrier']) => carrier?.header ?? carrier?.argument ?? '';

function ofAccess({ risk, scope, preview, redact = [] }: Review, t: Text): Statement[] {
  const statements: Statement[] = [];
  if (scope.kind === 'all') statements.push(['note', t('promise.all')]);
  else if (risk === 'read' && scope.records && scope.ownerField) statements.push(['holds', t('promise.checked')]);
  else if (risk === 'write' && preview) statements.push(['note', t('promise.byPreview')]);
  else if (scope.parameter) statements.push(['gap', t('promise.trusted', { parameter: scope.parameter })]);
  if (redact.length > 0) statements.push(['holds', t('promise.redacted', { fields: redact.join(', ') })]);
  return statements;
}

function ofRead({ result, paging }: Review, t: Text): Statement[] {
  if (paging) return [['holds', t('promise.paged')]];
  return result?.list && !result.total && !result.totalHeader ? [['gap', t('promise.unpaged')]] : [];
}

function ofTheRecord({ kind, preview, conditional }: Review, { dryRuns }: Detail, t: Text): Statement[] {
  if (dryRuns) return [['holds', t('promise.dryRun')]];
  if (!preview) return kind === 'create' ? [] : [['gap', t('promise.blind')]];
  const version = [preview.version, preview.versionHeader].find(Boolean);
  const carrier = carrierName(conditional);
  const statements: Statement[] = [
    ['holds', t('promise.previewed')],
    version && carrier ? ['holds', t('promise.conditional', { carrier })] : ['gap', t('promise.race')],
  ];
  return version ? [...statements, ['note', t('promise.byVersion', { version })]] : statements;
}

function ofWrite(review: Review, capability: Detail, t: Text): Statement[] {
  const { template } = capability.definition;
  const { preview, merge, recovery, undo } = review;
  const key = carrierName(review.idempotency);
  const statements = ofTheRecord(review, capability, t);
  if (merge && preview) statements.push(['holds', t('promise.merged')], ['note', t('promise.unmerged')]);
  else if (isRecord(template) && toText(template.method).toUpperCase() === 'PUT' && review.kind !== 'create')
    statements.push(['gap', t('promise.replaces')]);
  statements.push(['holds', t('promise.once')]);
  if (key) statements.push(['holds', t('promise.keyed', { carrier: key })]);
  return [
    ...statements,
    recovery ? ['holds', t('promise.lookUp')] : ['gap', t('promise.noLookUp')],
    undo && (undo.write ?? preview) ? ['holds', t('promise.undo')] : ['note', t('promise.noUndo')],
  ];
}

/** Says plainly what a capability's labels make sure of, and what they leave open. */
export function Guarantees({ capability, review }: { capability: Detail; review: Review }) {
  const t = useSafetyText();
  const statements: Statement[] = neverRuns(review.risk)
    ? [['holds', t('promise.neverRuns')]]
    : [...(review.risk === 'read' ? ofRead(review, t) : ofWrite(review, capability, t)), ...ofAccess(review, t)];
  return (
    <Section title={t('promise.title')} description={t('promise.description')}>
      <ul className="guarantees" tabIndex={-1}>
        {statements.map(([mark, words]) => {
          const { Icon, tone } = marks[mark];
          return (
            <li key={words} className={`tone-${tone}`} data-mark={mark}>
              <Icon role="img" aria-label={t(`promise.${mark}`)} />
              {words}
            </li>
          );
        })}
      </ul>
    </Section>
  );
}
