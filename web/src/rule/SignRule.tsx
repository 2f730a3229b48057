import { useMutation, useQuery } from '@tanstack/react-query';
import { Button, Checkbox, Form, InputNumber, Select } from 'antd';
import { Signature } from 'lucide-react';
import { useId, useMemo, useState } from 'react';
import { api, hasCode, type Schemas } from '../api/client';
import { toText } from '../api/json';
import { queryClient } from '../api/queries';
import { Control, RecordControls } from '../form/Control';
import type { Problems } from '../form/entry';
import { searchFor } from '../form/Reference';
import { type Field, shapeOf } from '../form/shape';
import { Reauthenticate } from '../session/Reauthenticate';
import { Dialog } from '../ui/Dialog';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Loaded } from '../ui/states';
import { useCommonText } from '../ui/text';
import { type Example, rulesKey, useSignable } from './queries';
import { firstTerm, operatorsOf, readTerm, shapeOfTerm, type Term } from './terms';
import { useRuleText } from './text';
import '../form/form.css';

export function SignRule({ example, onClose }: { example?: Example; onClose: () => void }) {
  const t = useRuleText();
  const id = useId();
  const [code, setCode] = useState(example?.capability);
  return (
    <Dialog title={t('sign.open')} width={560} onCancel={onClose} mask={{ closable: false }}>
      <Loaded query={useSignable()}>
        {(signable) => {
          const chosen = signable.find((capability) => capability.code === code);
          if (signable.length === 0) return <Note>{t('sign.nothing')}</Note>;
          return (
            <>
              <Form.Item layout="vertical" label={t('sign.capability')} htmlFor={id}>
                <Select
                  id={id}
                  showSearch={{ optionFilterProp: 'label' }}
                  options={signable.map((one) => ({ value: one.code, label: `${one.title} · ${one.connection}` }))}
                  value={chosen?.code}
                  onChange={setCode}
                />
              </Form.Item>
              {chosen && (
                <Chosen
                  key={`${chosen.code} ${chosen.version}`}
                  capability={chosen}
                  example={example?.capability === code ? example : undefined}
                  onClose={onClose}
                />
              )}
            </>
          );
        }}
      </Loaded>
    </Dialog>
  );
}

interface Props {
  capability: Schemas['Signable'];
  example?: Example;
  onClose: () => void;
}

function Chosen(props: Props) {
  const { code, version } = props.capability;
  const offer = useQuery({
    queryKey: ['offer', code, version],
    queryFn: () => api.get('/capabilities/{code}', { params: { path: { code } } }),
  });
  return <Loaded query={offer}>{({ inputSchema }) => <Terms {...props} schema={inputSchema} />}</Loaded>;
}

type Limits = Pick<Schemas['RuleTerms'], 'dailyCap' | 'days' | 'clients'>;

function Terms({ capability: { code, version }, schema, example, onClose }: Props & { schema: unknown }) {
  const t = useRuleText();
  const common = useCommonText();
  const tokens = useQuery({ queryKey: ['tokens'], queryFn: () => api.get('/tokens') }).data?.items ?? [];
  const clients = tokens.filter(({ kind }) => kind === 'assistant').map(({ id, name }) => ({ value: id, label: name }));
  const fields = useMemo(() => {
    const shape = shapeOf(schema);
    return shape.kind === 'record' ? shape.fields() : [];
  }, [schema]);
  const [rows, setRows] = useState(() => fields.map((field) => ({ field, term: firstTerm(field, example) })));
  const [tried, setTried] = useState(false);
  const read = rows.map((row) => ({ ...row, ...readTerm(row.field, row.term) }));
  // An empty condition must not be signed as no condition.
  const unfinished = read.find(
    ({ term, conditions }) => term.allowed && term.operator !== 'any' && conditions.length === 0,
  );
  const sign = useMutation({
    mutationFn: (body: Schemas['RuleTerms']) => api.post('/rules', { body }),
    onSuccess: () => queryClient.invalidateQueries({ queryKey: rulesKey }).then(onClose),
    onError: () => queryClient.invalidateQueries({ queryKey: ['signable'] }),
  });
  const needsProof = hasCode(sign.error, 'reauthenticate');

  function submit(limits: Limits) {
    setTried(true);
    if (unfinished || read.some(({ problems }) => problems.size > 0)) return;
    const allowed = rows.filter(({ term }) => term.allowed).map(({ field }) => field.name);
    sign.mutate({
      capability: code,
      version,
      fields: allowed,
      conditions: read.flatMap((row) => row.conditions),
      ...limits,
    });
  }

  return (
    <>
      <Form<Limits>
        name="rule"
        layout="vertical"
        requiredMark={false}
        initialValues={{ dailyCap: 20, days: 30 }}
        onFinish={submit}
      >
        <fieldset className="terms">
          <legend>{t('sign.fields')}</legend>
          <p className="faint">{t('sign.fieldsHint')}</p>
          {read.map(({ field, term, problems }, index) => (
            <TermRow
              key={field.name}
              capability={code}
              field={field}
              term={term}
              problems={tried ? problems : new Map()}
              onChange={(next) => setRows(rows.with(index, { field, term: next }))}
            />
          ))}
        </fieldset>
        <div className="rule-limits">
          <Form.Item
            name="dailyCap"
            label={t('sign.dailyCap')}
            rules={[{ required: true, message: common('required') }]}
          >
            <InputNumber min={1} max={1000} precision={0} controls={false} />
          </Form.Item>
          <Form.Item name="days" label={t('sign.lasts')}>
            <Select options={[7, 30, 90, 365].map((count) => ({ value: count, label: t('sign.days', { count }) }))} />
          </Form.Item>
        </div>
        {clients.length > 0 && (
          <Form.Item name="clients" label={t('sign.clients')} extra={t('sign.clientsHint')}>
            <Select mode="multiple" options={clients} />
          </Form.Item>
        )}
        <p className="faint">{t('sign.pauses')}</p>
        {tried && unfinished && <Note tone="bad">{t('sign.needsValue', { label: labelOf(unfinished.field) })}</Note>}
        {!needsProof && <Problem error={sign.error} />}
        <div className="dialog-actions">
          <Button onClick={onClose}>{common('cancel')}</Button>
          <Button
            type="primary"
            className="countersign"
            htmlType="submit"
            icon={<Signature />}
            loading={sign.isPending}
          >
            {t('sign.submit')}
          </Button>
        </div>
      </Form>
      {sign.isError && needsProof && (
        <Reauthenticate reason="rule" onDone={() => sign.mutate(sign.variables)} onCancel={sign.reset} />
      )}
    </>
  );
}

const labelOf = ({ name, shape }: Field) => shape.title ?? name;

interface RowProps {
  capability: string;
  field: Field;
  term: Term;
  problems: Problems;
  onChange: (term: Term) => void;
}

function TermRow({ capability, field, term, problems, onChange }: RowProps) {
  const t = useRuleText();
  const [names, setNames] = useState(term.names);
  async function search(text: string) {
    const found = await searchFor(capability, field.name)(text);
    setNames((known) => new Map([...known, ...found.map(({ value, label }) => [toText(value), label ?? ''] as const)]));
    return found;
  }
  const label = labelOf(field);
  const shape = shapeOfTerm(field.shape, term, { atLeast: t('operator.atLeast'), atMost: t('operator.atMost') });
  return (
    <div className="term" role="group" aria-label={label}>
      <Checkbox
        checked={term.allowed}
        disabled={field.required}
        onChange={({ target }) => onChange({ ...term, allowed: target.checked })}
      >
        {label}
      </Checkbox>
      {term.allowed && (
        <Select
          aria-label={t('sign.operatorOf', { label })}
          options={operatorsOf(field.shape).map((value) => ({ value, label: t(`operator.${value}`) }))}
          value={term.operator}
          onChange={(operator) => onChange({ ...term, operator })}
        />
      )}
      {term.allowed && term.operator !== 'any' && (
        <div className="term-values schema-form">
          {shape.kind === 'record' ? (
            <RecordControls
              shape={shape}
              path=""
              entry={term.bounds}
              problems={problems}
              onChange={(bounds) => onChange({ ...term, bounds })}
            />
          ) : (
            <Control
              shape={shape}
              label={t('sign.value')}
              required
              path=""
              entry={term.values}
              problems={problems}
              finder={{ search, names: Object.fromEntries(names) }}
              onChange={(values) => onChange({ ...term, values, names })}
            />
          )}
        </div>
      )}
    </div>
  );
}
