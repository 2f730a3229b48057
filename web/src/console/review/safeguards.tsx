// How a write is sent and undone, and what of it is left to the member.
import { Checkbox, Segmented, Select } from 'antd';
import type { Schemas } from '../../api/client';
import { Section } from '../../ui/Page';
import type { Detail } from '../capabilities/queries';
import { Labelled, TextField, Words } from '../kit/fields';
import { ArgumentField } from './ArgumentField';
import type { LabelProps } from './labels';
import { ReadPicker } from './ReadPicker';
import { ConditionFields, ifStated } from './reads';
import { useSafetyText } from './safetyText';
import { argumentOptions } from './schema';

type Carrier = Schemas['Carrier'];

interface CarrierProps {
  label: 'conditional' | 'idempotency';
  usualHeader: string;
  capability: Detail;
  value: Carrier | undefined;
  onChange: (value: Carrier | undefined) => void;
}

function CarrierFields({ label, usualHeader, capability, value, onChange }: CarrierProps) {
  const t = useSafetyText();
  const blank = { none: undefined, header: { header: usualHeader }, argument: { argument: '' } };
  const place = !value ? 'none' : value.header === undefined ? 'argument' : 'header';
  const name = t('sending.name', { label: t(`sending.${label}`) });
  return (
    <div className="pair">
      <Labelled label={t(`sending.${label}`)} hint={t(`sending.${label}Hint`)}>
        <Select<keyof typeof blank>
          options={(['none', 'header', 'argument'] as const).map((value) => ({ value, label: t(`sending.${value}`) }))}
          value={place}
          onChange={(place) => onChange(blank[place])}
        />
      </Labelled>
      {place === 'header' && (
        <TextField label={name} value={value?.header} onChange={(header) => onChange({ header })} />
      )}
      {place === 'argument' && (
        <ArgumentField
          label={name}
          capability={capability}
          value={value?.argument}
          onChange={(argument) => onChange({ argument })}
        />
      )}
    </div>
  );
}

export function SendingSection({ capability, review, onChange }: LabelProps) {
  const t = useSafetyText();
  const { kind, preview, conditional, idempotency, merge } = review;
  return (
    <Section title={t('sending.title')}>
      {(preview ?? conditional) && (
        <CarrierFields
          label="conditional"
          usualHeader="If-Match"
          capability={capability}
          value={conditional}
          onChange={(carrier) => onChange({ conditional: carrier && { ...carrier, stale: conditional?.stale } })}
        />
      )}
      {conditional && (
        <ConditionFields
          label={t('sending.stale')}
          hint={t('sending.staleHint')}
          write={capability}
          value={conditional.stale ?? { path: '' }}
          onChange={(stale) => onChange({ conditional: { ...conditional, stale: ifStated(stale) } })}
        />
      )}
      <CarrierFields
        label="idempotency"
        usualHeader="Idempotency-Key"
        capability={capability}
        value={idempotency}
        onChange={(idempotency) => onChange({ idempotency })}
      />
      {(merge ?? (kind === 'update' && preview)) && (
        <Checkbox checked={!!merge} onChange={({ target }) => onChange({ merge: target.checked ? {} : undefined })}>
          {t('sending.merge')}
        </Checkbox>
      )}
      {merge && (
        <div className="pair">
          <Labelled label={t('sending.fields')}>
            <Select
              options={(['all', 'arguments'] as const).map((value) => ({ value, label: t(`sending.${value}`) }))}
              value={merge.fields ?? 'all'}
              onChange={(fields) => onChange({ merge: { ...merge, fields } })}
            />
          </Labelled>
          <Labelled label={t('sending.omit')}>
            <Words value={merge.omit} onChange={(omit) => onChange({ merge: { ...merge, omit } })} />
          </Labelled>
        </div>
      )}
    </Section>
  );
}

export function UndoSection({ capability, review: { undo, kind, preview }, onChange }: LabelProps) {
  const t = useSafetyText();
  const blank = { none: undefined, itself: {}, other: { write: '' } };
  const way = !undo ? 'none' : undo.write === undefined ? 'itself' : 'other';
  return (
    <Section title={t('undo.title')} description={t('undo.description')}>
      <Labelled label={t('undo.how')} hint={way !== 'none' && t(`undo.${way}Hint`)}>
        <Segmented<keyof typeof blank>
          block
          aria-label={t('undo.how')}
          options={(['none', 'itself', 'other'] as const).map((value) => ({
            value,
            label: t(`undo.${value}`),
            disabled: value === 'itself' && (kind !== 'update' || !preview),
          }))}
          value={way}
          onChange={(way) => onChange({ undo: blank[way] })}
        />
      </Labelled>
      {way === 'other' && (
        <ReadPicker
          risk="write"
          sources={preview ? ['result', 'before'] : ['result']}
          write={capability}
          value={undo?.write ? { read: undo.write, arguments: undo.arguments } : undefined}
          onChange={(other) => onChange({ undo: { write: other?.read ?? '', arguments: other?.arguments } })}
        />
      )}
    </Section>
  );
}

export function MemberSection({ capability, review, onChange }: LabelProps) {
  const t = useSafetyText();
  const drafted = review.kind === 'create' || review.kind === 'update';
  return (
    <Section title={t('member.title')}>
      <div className="pair">
        {(['choose', 'ask'] as const).map((label) => (
          <Labelled key={label} label={t(`member.${label}`)} hint={t(`member.${label}Hint`)}>
            <Select
              mode="multiple"
              options={argumentOptions(capability)}
              value={review[label]}
              onChange={(names) => onChange({ [label]: names })}
            />
          </Labelled>
        ))}
      </div>
      {drafted && (['card', 'noRules'] as const).map((label) => <Flag key={label} {...{ label, review, onChange }} />)}
    </Section>
  );
}

export function Flag({
  label,
  review,
  onChange,
}: Omit<LabelProps, 'capability'> & { label: 'card' | 'noRules' | 'hidden' }) {
  return (
    <Checkbox checked={review[label]} onChange={({ target }) => onChange({ [label]: target.checked })}>
      {useSafetyText()(`member.${label}`)}
    </Checkbox>
  );
}
