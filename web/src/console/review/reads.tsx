// The two reads that a write can name, and what its reply must say.
import type { Schemas } from '../../api/client';
import { Section } from '../../ui/Page';
import type { Detail } from '../capabilities/queries';
import { TextField } from '../kit/fields';
import { BindingField, type Source } from './BindingField';
import type { LabelProps } from './labels';
import { ReadPicker } from './ReadPicker';
import { useSafetyText } from './safetyText';
import { useReviewText } from './text';

export function PreviewSection({ capability, review: { preview, kind }, onChange }: LabelProps) {
  const safety = useSafetyText();
  const t = useReviewText();
  return (
    <Section title={t('preview.title')} description={t('preview.description')}>
      <ReadPicker
        suggest={kind !== 'create' && !capability.safeguards?.preview}
        write={capability}
        value={preview}
        onChange={(read) => onChange({ preview: read && { ...preview, ...read } })}
      />
      {preview && (
        <div className="pair">
          <TextField
            label={t('preview.record')}
            hint={t('preview.recordHint')}
            value={preview.record}
            onChange={(record) => onChange({ preview: { ...preview, record } })}
          />
          <TextField
            label={t('preview.version')}
            hint={t('preview.versionHint')}
            value={preview.version}
            onChange={(version) => onChange({ preview: { ...preview, version } })}
          />
          <TextField
            label={safety('sending.versionHeader')}
            placeholder="ETag"
            value={preview.versionHeader}
            onChange={(versionHeader) => onChange({ preview: { ...preview, versionHeader } })}
          />
        </div>
      )}
    </Section>
  );
}

export function SuccessSection({ capability, review: { success }, onChange }: LabelProps) {
  const t = useReviewText();
  return (
    <Section title={t('success.title')} description={t('success.description')}>
      <ConditionFields
        label={t('success.path')}
        write={capability}
        value={success ?? { path: '' }}
        onChange={(next) => onChange({ success: ifStated(next) })}
      />
    </Section>
  );
}

export function RecoverySection({ capability, review: { recovery, idempotency }, onChange }: LabelProps) {
  const t = useReviewText();
  const sources: Source[] = idempotency ? ['key'] : [];
  return (
    <Section title={t('recovery.title')} description={t('recovery.description')}>
      <ReadPicker
        write={capability}
        sources={sources}
        value={recovery}
        onChange={(read) => onChange({ recovery: read && { succeeded: { path: '' }, ...recovery, ...read } })}
      />
      {recovery && (
        <>
          <ConditionFields
            label={t('recovery.succeeded')}
            write={capability}
            sources={sources}
            value={recovery.succeeded}
            onChange={(succeeded) => onChange({ recovery: { ...recovery, succeeded } })}
          />
          <ConditionFields
            label={t('recovery.notExecuted')}
            hint={t('recovery.notExecutedHint')}
            write={capability}
            value={recovery.notExecuted ?? { path: '' }}
            onChange={(next) => onChange({ recovery: { ...recovery, notExecuted: ifStated(next) } })}
          />
        </>
      )}
    </Section>
  );
}

export const ifStated = (condition: Schemas['Condition']) =>
  condition.path || condition.equals ? condition : undefined;

interface ConditionProps {
  sources?: Source[];
  label: string;
  hint?: string;
  write: Detail;
  value: Schemas['Condition'];
  onChange: (value: Schemas['Condition']) => void;
}

export function ConditionFields({ label, hint, write, sources, value, onChange }: ConditionProps) {
  const t = useReviewText();
  return (
    <div className="pair" role="group" aria-label={label}>
      <TextField
        label={label}
        hint={hint}
        placeholder="$.status"
        value={value.path}
        onChange={(path) => onChange({ ...value, path })}
      />
      <BindingField
        label={t('recovery.equals')}
        none={t('recovery.anything')}
        write={write}
        sources={sources}
        value={value.equals}
        onChange={(equals) => onChange({ ...value, equals })}
      />
    </div>
  );
}
