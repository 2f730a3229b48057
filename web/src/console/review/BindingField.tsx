import { Input, Select } from 'antd';
import { useState } from 'react';
import type { Schemas } from '../../api/client';
import { parseJson, toJson } from '../../api/json';
import type { Detail } from '../capabilities/queries';
import { Labelled } from '../kit/fields';
import { useSafetyText } from './safetyText';
import { argumentsOf } from './schema';
import { useReviewText } from './text';

type Binding = Schemas['Binding'];

/** 12 and true are JSON; anything else that is typed is text. */
function valueOf(typed: string) {
  try {
    return parseJson(typed);
  } catch {
    return typed;
  }
}

const typedOf = (value: unknown) => (typeof value === 'string' && valueOf(value) === value ? value : toJson(value));

/** Where else than in the write's input a value can be: the receipt and the earlier record take a path. */
const origins = { key: 'attempt.key', result: 'result', before: 'before' };

export type Source = keyof typeof origins;

interface Props {
  sources?: Source[];
  label: string;
  hint?: string;
  /** What it means to have no binding. */
  none: string;
  write: Detail;
  value: Binding | undefined;
  onChange: (value: Binding | undefined) => void;
}

/** Where a value comes from: one of the write's arguments, another source, or a fixed one. */
export function BindingField({ label, hint, none, write, sources = [], value, onChange }: Props) {
  const t = useReviewText();
  const [typed, setTyped] = useState(typedOf(value?.value));
  const safety = useSafetyText();
  const [, origin, path = ''] = /^(result|before)(?:\.(.*))?$/.exec(value?.from ?? '') ?? [];
  const source = origin ?? (value && (value.from ?? 'fixed'));
  return (
    <div>
      <Labelled label={label} hint={hint}>
        <Select
          allowClear
          showSearch
          placeholder={none}
          options={[
            ...argumentsOf(write).map(({ name }) => ({ value: `input.${name}`, label: t('read.input', { name }) })),
            ...sources.map((name) => ({ value: origins[name], label: safety(`source.${name}`) })),
            { value: 'fixed', label: t('read.fixed') },
          ]}
          value={source}
          onChange={(from?: string) =>
            onChange(from === 'fixed' ? { value: valueOf(typed) } : from ? { from } : undefined)
          }
        />
      </Labelled>
      {origin && (
        <Input
          className="fixed-value"
          aria-label={safety('source.path', { label })}
          placeholder="data.id"
          value={path}
          onChange={({ target }) => onChange({ from: target.value ? `${origin}.${target.value}` : origin })}
        />
      )}
      {source === 'fixed' && (
        <Input
          className="fixed-value"
          aria-label={t('read.fixedFor', { label })}
          value={typed}
          onChange={({ target }) => {
            setTyped(target.value);
            onChange({ value: valueOf(target.value) });
          }}
        />
      )}
    </div>
  );
}
