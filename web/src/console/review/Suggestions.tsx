import { Button } from 'antd';
import { Section } from '../../ui/Page';
import { useCommonText } from '../../ui/text';
import { carrierName } from './Guarantees';
import type { LabelProps } from './labels';
import { useSafetyText } from './safetyText';

/** Offers what the import guessed, for the labels that the reviewer has left empty. */
export function Suggestions({ capability: { safeguards: offered, reviewed }, review, onChange }: LabelProps) {
  const t = useSafetyText();
  const common = useCommonText();
  if (offered?.risk !== review.risk) return null;
  const { kind, preview, conditional, idempotency, recovery, undo, result, paging } = offered;
  // The rest lean on the suggested kind and preview, so they do not go with others.
  if (review.preview && review.preview.read !== preview?.read) return null;
  if (reviewed && kind && review.kind !== kind && review.kind !== 'action') return null;
  const details = {
    preview: preview?.read,
    conditional: carrierName(conditional),
    merge: t('suggested.replaces'),
    idempotency: carrierName(idempotency),
    recovery: recovery?.read,
    undo: undo?.write ?? t('undo.itself'),
    result: result?.list,
    paging: [paging?.page, paging?.offset, paging?.size].filter(Boolean).join(', '),
  };
  const open = (Object.keys(details) as (keyof typeof details)[]).filter((label) => offered[label] && !review[label]);
  if (open.length === 0) return null;
  const take = () => {
    // This section is about to go, and the statement shows what has come of it.
    document.querySelector<HTMLElement>('.guarantees')?.focus();
    onChange({
      ...Object.fromEntries(open.map((label) => [label, offered[label]])),
      ...(kind && { kind }),
      ...(open.includes('conditional') && { preview }),
    });
  };
  return (
    <Section title={t('suggested.title')} description={t('suggested.description')}>
      <ul className="lines">
        {kind && kind !== review.kind && (
          <li>
            {t('suggested.kind')} <span className="faint clipped">{common(`kind.${kind}`)}</span>
          </li>
        )}
        {open.map((label) => (
          <li key={label}>
            {t(`suggested.${label}`)} <span className="faint clipped">{details[label]}</span>
          </li>
        ))}
      </ul>
      <div>
        <Button onClick={take}>{t('suggested.use')}</Button>
      </div>
    </Section>
  );
}
