import { Button, Checkbox, Input, Segmented, Select } from 'antd';
import { ArrowDown, ArrowUp, FlaskConical, Plus, X } from 'lucide-react';
import { useState } from 'react';
import type { Schemas } from '../../api/client';
import { isList, isRecord, parseJson, toJson } from '../../api/json';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Labelled, TextField } from '../kit/fields';
import { CallFields } from './CallFields';
import { useEditorText } from './text';
import { TrialDialog } from './TrialDialog';
import '../../flow/flow.css';

type Flow = Schemas['Flow'];
type Step = Schemas['FlowStep'];
type FlowInput = Schemas['FlowInput'];

/** Reads only enough to draw the steps. The server checks the rest. */
function flowOf(text: string): Flow | undefined {
  try {
    const value = parseJson(text.trim() || '[]');
    const flow = isList(value) ? { steps: value } : value;
    const drawable = (list: unknown) => isList(list) && list.every(isRecord);
    return isRecord(flow) && drawable(flow.steps) && drawable(flow.inputs ?? []) ? (flow as Flow) : undefined;
  } catch {
    return undefined;
  }
}

const textOf = ({ inputs = [], steps }: Flow) =>
  inputs.length > 0 ? toJson({ inputs, steps }, 2) : steps.length > 0 ? toJson(steps, 2) : '';

/** Edits a skill's flow.json, step by step or as text. */
export function FlowSection({ text = '', onChange }: { text?: string; onChange: (text: string) => void }) {
  const t = useEditorText();
  const [view, setView] = useState<'steps' | 'json'>('steps');
  const [trying, setTrying] = useState(false);
  const flow = flowOf(text);
  const options = (['steps', 'json'] as const).map((value) => ({ value, label: t(`views.${value}`) }));
  return (
    <Section title={t('title')} description={t('description')}>
      <div className="row">
        <Segmented aria-label={t('title')} options={options} value={view} onChange={setView} />
        <Button icon={<FlaskConical />} disabled={!text} onClick={() => setTrying(true)}>
          {t('trial.title')}
        </Button>
      </div>
      {view === 'json' ? (
        <Input.TextArea
          aria-label="flow.json"
          spellCheck={false}
          autoSize={{ minRows: 8, maxRows: 30 }}
          value={text}
          onChange={({ target }) => onChange(target.value)}
        />
      ) : flow ? (
        <Steps flow={flow} onChange={(next) => onChange(textOf(next))} />
      ) : (
        <Note tone="warn">{t('unreadable')}</Note>
      )}
      {trying && <TrialDialog text={text} onClose={() => setTrying(false)} />}
    </Section>
  );
}

function Steps({ flow: { inputs = [], steps }, onChange }: { flow: Flow; onChange: (flow: Flow) => void }) {
  const t = useEditorText();
  const setSteps = (next: Step[]) => onChange({ inputs, steps: next });
  const setInputs = (next: FlowInput[]) => onChange({ inputs: next, steps });
  return (
    <>
      {inputs.map((input, index) => (
        <InputFields
          key={index}
          input={input}
          onChange={(next) => setInputs(inputs.with(index, next))}
          onRemove={() => setInputs(inputs.toSpliced(index, 1))}
        />
      ))}
      <ol className="flow-steps">
        {steps.map((step, index) => {
          const others = steps.toSpliced(index, 1);
          const change = (next: Step) => setSteps(steps.with(index, next));
          return (
            <li key={index} className="flow-step" aria-label={t('step', { number: index + 1 })}>
              <strong className="flow-step-title">
                {t(step.type === 'confirm' ? 'types.confirm' : 'types.capability')}
              </strong>
              <Button
                type="text"
                icon={<ArrowUp />}
                aria-label={t('up')}
                disabled={index === 0}
                onClick={() => setSteps(others.toSpliced(index - 1, 0, step))}
              />
              <Button
                type="text"
                icon={<ArrowDown />}
                aria-label={t('down')}
                disabled={index === others.length}
                onClick={() => setSteps(others.toSpliced(index + 1, 0, step))}
              />
              <Button type="text" icon={<X />} aria-label={t('remove')} onClick={() => setSteps(others)} />
              <div className="flow-step-more">
                {step.type === 'confirm' ? (
                  <TextField
                    label={t('message')}
                    value={step.message}
                    onChange={(message) => change({ ...step, message })}
                  />
                ) : (
                  <CallFields step={step} onChange={change} />
                )}
              </div>
            </li>
          );
        })}
      </ol>
      {steps.length > 0 && (
        <p className="faint">
          {t('references', { input: '{{input.name}}', step: '{{steps.name.field}}', row: '{{row.field}}' })}
        </p>
      )}
      <div className="row">
        <Button icon={<Plus />} onClick={() => setSteps([...steps, { type: 'capability' }])}>
          {t('addCall')}
        </Button>
        <Button icon={<Plus />} onClick={() => setSteps([...steps, { type: 'confirm' }])}>
          {t('addConfirm')}
        </Button>
        <Button icon={<Plus />} onClick={() => setInputs([...inputs, { name: '', type: 'text' }])}>
          {t('addInput')}
        </Button>
      </div>
    </>
  );
}

const inputTypes = ['text', 'integer', 'number', 'money', 'boolean', 'date'] as const;

function InputFields({
  input,
  onChange,
  onRemove,
}: {
  input: FlowInput;
  onChange: (input: FlowInput) => void;
  onRemove: () => void;
}) {
  const t = useEditorText();
  return (
    <div className="flow-fields">
      <TextField label={t('input.name')} value={input.name} onChange={(name) => onChange({ ...input, name })} />
      <TextField label={t('input.label')} value={input.label} onChange={(label) => onChange({ ...input, label })} />
      <Labelled label={t('input.type')}>
        <Select
          value={input.type}
          options={inputTypes.map((value) => ({ value, label: t(`inputTypes.${value}`) }))}
          onChange={(type) => onChange({ ...input, type })}
        />
      </Labelled>
      <div className="row">
        <Checkbox checked={input.required} onChange={({ target }) => onChange({ ...input, required: target.checked })}>
          {t('input.required')}
        </Checkbox>
        <Button type="text" icon={<X />} aria-label={t('remove')} onClick={onRemove} />
      </div>
    </div>
  );
}
