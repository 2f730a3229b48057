import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Input, Select } from 'antd';
import { useDeferredValue, useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { isList, isRecord, type JsonRecord, parseJson, toJson, toText } from '../../api/json';
import { Problem } from '../../ui/Problem';
import { listCapabilities } from '../capabilities/queries';
import { Labelled } from '../kit/fields';
import { useEditorText } from './text';

type Step = Schemas['FlowStep'];

const recordOf = (value: unknown): JsonRecord => (isRecord(value) ? value : {});

/** A schema with the parts that it is put together from. */
const partsOf = (schema: unknown): JsonRecord[] =>
  isRecord(schema) ? [schema, ...(isList(schema.allOf) ? schema.allOf.flatMap(partsOf) : [])] : [];

/** What is typed for an argument that is no text counts as JSON, as long as that reads back as it was typed. */
function valueOf(typed: string, type: unknown) {
  if ([type].flat().includes('string')) return typed;
  try {
    const value = parseJson(typed);
    return typeof value !== 'string' && (toJson(value) === typed || isRecord(value) || isList(value)) ? value : typed;
  } catch {
    return typed;
  }
}

/** A step's capability, with a field for each of its arguments. */
export function CallFields({ step, onChange }: { step: Step; onChange: (step: Step) => void }) {
  const t = useEditorText();
  const { code = '' } = step;
  const [typed, setTyped] = useState('');
  const q = useDeferredValue(typed);
  const found = useQuery({
    queryKey: ['admin', 'capabilities', 'steps', q],
    queryFn: () => listCapabilities({ q, status: 'published' }),
    placeholderData: keepPreviousData,
  });
  const chosen = useQuery({
    queryKey: ['admin', 'capabilities', 'step', code],
    queryFn: () => api.get('/admin/capabilities/{code}', { params: { path: { code } } }),
    enabled: !!code,
  });
  const parts = partsOf(chosen.data?.definition.inputSchema);
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(recordOf(part.properties))));
  const given = recordOf(step.arguments);
  const names = Object.keys({ ...properties, ...given }).filter((name) => name !== chosen.data?.review.scope.parameter);

  function setArgument(name: string, text: string) {
    const value = text === '' ? undefined : valueOf(text, recordOf(properties[name]).type);
    onChange({ ...step, arguments: { ...given, [name]: value } });
  }

  return (
    <>
      <Labelled label={t('capability')}>
        <Select
          value={step.code}
          loading={found.isFetching}
          showSearch={{ filterOption: false, searchValue: typed, onSearch: setTyped }}
          options={found.data?.items.map((item) => ({ value: item.code, label: item.title }))}
          onChange={(next) => onChange({ ...step, code: next, arguments: {} })}
        />
      </Labelled>
      <Problem error={found.error ?? chosen.error} />
      <div className="flow-fields">
        {(['id', 'forEach'] as const).map((key) => (
          <Labelled key={key} label={t(key)}>
            <Input
              value={step[key]}
              placeholder={key === 'id' ? 'found' : 'steps.found.list'}
              onChange={({ target }) => onChange({ ...step, [key]: target.value || undefined })}
            />
          </Labelled>
        ))}
      </div>
      {names.map((name) => (
        <Labelled key={name} label={toText(recordOf(properties[name]).title ?? name)}>
          <Input
            value={name in given ? toText(given[name]) : ''}
            placeholder={
              parts.some(({ required }) => isList(required) && required.includes(name)) ? t('asked') : undefined
            }
            onChange={({ target }) => setArgument(name, target.value)}
          />
        </Labelled>
      ))}
    </>
  );
}
