import { Button, Checkbox, Input, Select } from 'antd';
import { Plus, X } from 'lucide-react';
import { toText } from '../../api/json';
import { Labelled, TextField } from '../kit/fields';
import { type Argument, recordOf, type Request, usualPlace, withPathArguments } from './request';
import { useDefinitionText } from './text';

const methods = ['GET', 'POST', 'PUT', 'PATCH', 'DELETE'].map((value) => ({ value }));
const types = ['string', 'integer', 'number', 'boolean', 'array', 'object'].map((value) => ({ value }));
const places = ['path', 'query', 'body', 'wholeBody'] as const;

export function RequestForm({ request, onChange }: { request: Request; onChange: (request: Request) => void }) {
  const t = useDefinitionText();
  const setArguments = (all: Argument[]) => onChange({ ...request, arguments: all });
  const blank = { name: '', place: usualPlace(request, ''), required: false, schema: { type: 'string' } };
  return (
    <>
      <div className="method-and-path">
        <Labelled label={t('method')}>
          <Select options={methods} value={request.method} onChange={(method) => onChange({ ...request, method })} />
        </Labelled>
        <TextField
          label={t('path')}
          hint={t('pathHint')}
          value={request.path}
          onChange={(path) => onChange({ ...request, path })}
          onBlur={() => onChange(withPathArguments(request))}
        />
      </div>
      <div className="stack">
        <div>
          <Button size="small" icon={<Plus />} onClick={() => setArguments([...request.arguments, blank])}>
            {t('argument.add')}
          </Button>
        </div>
        {request.arguments.map((argument, index) => (
          <ArgumentFields
            key={index}
            number={index + 1}
            argument={argument}
            onChange={(changes) => setArguments(request.arguments.with(index, { ...argument, ...changes }))}
            onRemove={() => setArguments(request.arguments.toSpliced(index, 1))}
          />
        ))}
        <p className="faint">{t('rest')}</p>
      </div>
    </>
  );
}

interface ArgumentProps {
  number: number;
  argument: Argument;
  onChange: (changes: Partial<Argument>) => void;
  onRemove: () => void;
}

function ArgumentFields({ number, argument, onChange, onRemove }: ArgumentProps) {
  const t = useDefinitionText();
  const schema = recordOf(argument.schema);
  const named = (label: string) => ({ 'aria-label': label, placeholder: label });
  return (
    <div className="argument" role="group" aria-label={t('argument.label', { number })}>
      <Input
        {...named(t('argument.name'))}
        autoFocus={!argument.name}
        autoCapitalize="none"
        value={argument.name}
        onChange={({ target }) => onChange({ name: target.value })}
      />
      <Select
        aria-label={t('argument.place')}
        options={places.map((value) => ({ value, label: t(`place.${value}`) }))}
        value={argument.place}
        onChange={(place) => onChange({ place })}
      />
      <Select
        aria-label={t('argument.type')}
        placeholder={t('otherType')}
        options={types}
        value={typeof schema.type === 'string' ? schema.type : undefined}
        onChange={(type) => onChange({ schema: { ...schema, type } })}
      />
      <Checkbox checked={argument.required} onChange={({ target }) => onChange({ required: target.checked })}>
        {t('argument.required')}
      </Checkbox>
      <Button type="text" icon={<X />} aria-label={t('argument.remove')} onClick={onRemove} />
      <Input
        {...named(t('argument.description'))}
        value={toText(schema.description)}
        onChange={({ target }) => onChange({ schema: { ...schema, description: target.value || undefined } })}
      />
    </div>
  );
}
