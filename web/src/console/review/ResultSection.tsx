import { Button, Input, InputNumber, Select } from 'antd';
import { Plus, X } from 'lucide-react';
import type { Schemas } from '../../api/client';
import { Section } from '../../ui/Page';
import { Group, Labelled, TextField } from '../kit/fields';
import { ArgumentField } from './ArgumentField';
import type { LabelProps } from './labels';
import { useSafetyText } from './safetyText';

type Field = Schemas['ResultField'];

const examples = { list: '$.data.list', record: '$.data', total: '$.data.total', totalHeader: 'X-Total-Count' };

/** How a read's reply is reshaped and paged. */
export function ResultSection(props: LabelProps) {
  const t = useSafetyText();
  const { result = {}, paging } = props.review;
  function set(changes: Schemas['ResultShape']) {
    const next = { ...result, ...changes };
    props.onChange({ result: Object.values(next).some(({ length }) => length > 0) ? next : undefined });
  }
  return (
    <Section title={t('result.title')} description={t('result.description')}>
      <div className="pair">
        {(Object.keys(examples) as (keyof typeof examples)[]).map((name) => (
          <TextField
            key={name}
            label={t(`result.${name}`)}
            placeholder={examples[name]}
            value={result[name]}
            onChange={(value) => set({ [name]: value })}
          />
        ))}
      </div>
      {(paging ?? result.list) && <PagingFields {...props} />}
      <Fields fields={result.fields ?? []} onChange={(fields) => set({ fields })} />
    </Section>
  );
}

function Fields({ fields, onChange }: { fields: Field[]; onChange: (fields: Field[]) => void }) {
  const t = useSafetyText();
  return (
    <Group title={t('result.fields')} hint={t('result.fieldsHint')}>
      {fields.map((field, index) => (
        <div key={index} className="result-field">
          {(['path', 'label'] as const).map((part) => (
            <Input
              key={part}
              autoFocus={part === 'path' && !field.path}
              aria-label={t(`result.${part}`, { number: index + 1 })}
              placeholder={t(`result.${part}Hint`)}
              value={field[part]}
              onChange={({ target }) => onChange(fields.with(index, { ...field, [part]: target.value }))}
            />
          ))}
          <Button
            type="text"
            icon={<X />}
            aria-label={t('result.remove', { number: index + 1 })}
            onClick={() => onChange(fields.toSpliced(index, 1))}
          />
        </div>
      ))}
      <Button size="small" icon={<Plus />} onClick={() => onChange([...fields, { path: '' }])}>
        {t('result.add')}
      </Button>
    </Group>
  );
}

const ways = ['page', 'offset', 'cursor'] as const;

function PagingFields({ capability, review: { paging }, onChange }: LabelProps) {
  const t = useSafetyText();
  const way = ways.find((name) => paging?.[name] !== undefined);
  const set = (changes: Schemas['ReadPaging']) => onChange({ paging: { ...paging, ...changes } });
  const numberField = (name: 'first' | 'defaultSize' | 'maxSize', usual: number) => (
    <Labelled label={t(`paging.${name}`)}>
      <InputNumber
        min={0}
        precision={0}
        placeholder={String(usual)}
        value={paging?.[name]}
        onChange={(value) => set({ [name]: value ?? undefined })}
      />
    </Labelled>
  );
  return (
    <div className="pair">
      <Labelled label={t('paging.title')}>
        <Select
          options={(['none', ...ways] as const).map((value) => ({ value, label: t(`paging.${value}`) }))}
          value={way ?? 'none'}
          onChange={(next) => onChange({ paging: next === 'none' ? undefined : { [next]: '', size: paging?.size } })}
        />
      </Labelled>
      {way && (
        <>
          {[way, 'size' as const].map((name) => (
            <ArgumentField
              key={name}
              label={t(name === 'size' ? 'paging.size' : 'paging.argument')}
              capability={capability}
              value={paging?.[name]}
              onChange={(argument) => set({ [name]: argument })}
            />
          ))}
          {way === 'page' && numberField('first', 1)}
          {way === 'cursor' && (
            <TextField label={t('paging.next')} value={paging?.next} onChange={(next) => set({ next })} />
          )}
          {numberField('defaultSize', 20)}
          {numberField('maxSize', 100)}
        </>
      )}
    </div>
  );
}
