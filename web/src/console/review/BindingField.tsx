import { Input, Select } from 'antd';
import { useState } from 'react';
import type { Schemas } from '../../api/client';
import { parseJson, toJson } from '../../api/json';
import type { Detail } from '../capabilities/queries';
import { Labelled } from '../kit/fields';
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

interface Props {
  label: string;
  hint?: string;
  /** What it means to have no binding. */
  none: string;
  write: Detail;
  value: Binding | undefined;
  onChange: (value: Binding | undefined) => void;
}

/** Where a value comes from: one of the write's arguments, or a fixed one. */
export function BindingField({ label, hint, none, write, value, onChange }: Props) {
  const t = useReviewText();
  const [typed, setTyped] = useState(typedOf(value?.value));
  const source = value && (value.from ?? 'fixed');
  return (
    <div>
      <Labelled label={label} hint={hint}>
        <Select
          allowClear
          showSearch
          placeholder={none}
          options={[
            ...argumentsOf(write).map(({ name }) => ({ value: `input.${name}`, label: t('read.input', { name }) })),
            { value: 'fixed', label: t('read.fixed') },
          ]}
          value={source}
          onChange={(from?: string) =>
            onChange(from === 'fixed' ? { value: valueOf(typed) } : from ? { from } : undefined)
          }
        />
      </Labelled>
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
