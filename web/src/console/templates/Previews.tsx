import { App, Button } from 'antd';
import { ClipboardList } from 'lucide-react';
import { useState } from 'react';
import type { Schemas } from '../../api/client';
import type { JsonRecord } from '../../api/json';
import { CollectionView } from '../../collection/CollectionView';
import type { Template } from '../../collection/model';
import { FieldList } from '../../field/FieldList';
import { type Field, isVisible, valueOf } from '../../field/model';
import { Sheet } from '../../field/Sheet';
import { Badge, Note } from '../../ui/Note';
import { useTemplateText } from './text';

type Preview = Schemas['TemplatePreview'];

/** A skill's templates as members will see them. While the text has errors, the last valid ones stay. */
export function Previews({ preview }: { preview?: Preview }) {
  const t = useTemplateText();
  const [valid, setValid] = useState<Preview>();
  if (preview && !preview.problems && preview !== valid) setValid(preview);
  const { forms = [], ui = [] } = valid ?? {};
  return (
    <div className="stack template-previews" role="region" aria-label={t('preview')}>
      {preview?.problems && <Note tone="warn">{t('outdated')}</Note>}
      {preview && !preview.problems && forms.length + ui.length === 0 && <Note>{t('none')}</Note>}
      {forms.map((form, index) => (
        <FormPreview key={index} form={form} />
      ))}
      {ui.map((template, index) => (
        <CollectionPreview key={index} template={template} />
      ))}
    </div>
  );
}

function useNothingSent() {
  const t = useTemplateText();
  const { message } = App.useApp();
  return () => {
    void message.info(t('nothingSent'));
    return Promise.resolve({});
  };
}

function FormPreview({ form: { title, description, steps, submit } }: { form: NonNullable<Preview['forms']>[number] }) {
  const t = useTemplateText();
  const nothing = useNothingSent();
  const [asked, setAsked] = useState(0);
  const [drafts, setDrafts] = useState<Record<string, JsonRecord>>({});
  const at = Math.min(asked, steps.length - 1);
  const step = steps[at];
  if (!step) return null;
  const isLast = at === steps.length - 1;

  function upstream(reference: string): [Field | undefined, unknown] {
    const [id = '', name = ''] = reference.split('.');
    const field = steps.find((step) => step.id === id)?.fields.find((field) => field.name === name);
    return [field, valueOf(valueOf(drafts, id), name)];
  }

  return (
    <Sheet
      icon={ClipboardList}
      title={title}
      state={steps.length > 1 && <Badge>{`${at + 1} / ${steps.length} · ${step.title}`}</Badge>}
    >
      {description && <p className="faint">{description}</p>}
      {step.description && <p>{step.description}</p>}
      <FieldList
        key={step.id}
        fields={step.fields.filter((field) => isVisible(field, upstream))}
        values={valueOf(drafts, step.id)}
        onChange={(name, value) => setDrafts({ ...drafts, [step.id]: { ...valueOf(drafts, step.id), [name]: value } })}
      />
      <div className="item-actions">
        {at > 0 && <Button onClick={() => setAsked(at - 1)}>{t('back')}</Button>}
        <Button type="primary" onClick={() => (isLast ? void nothing() : setAsked(at + 1))}>
          {isLast ? submit.label : (step.next?.label ?? t('next'))}
        </Button>
      </div>
    </Sheet>
  );
}

function sample({ rows }: Template, field: Field, index: number) {
  const labelled = Object.keys(valueOf(rows.valueLabels, field.name) ?? {});
  const choices = field.options?.map(({ value }) => value) ?? labelled;
  const byType: Partial<Record<Field['type'], unknown>> = {
    number: index + 1,
    money: ((index + 1) * 1200).toFixed(field.scale),
    date: `2027-01-0${index + 1}`,
    checkbox: index % 2 === 0,
  };
  return byType[field.type] ?? choices[index % choices.length] ?? `${field.label} ${index + 1}`;
}

function CollectionPreview({ template }: { template: Template }) {
  const nothing = useNothingSent();
  const samples = (fields: Field[], index: number) =>
    Object.fromEntries(fields.map((field) => [field.name, sample(template, field, index)]));
  const rows = [0, 1, 2].map((index) => ({
    ...samples(template.rows.fields, index),
    [template.rows.key]: `${index + 1}`,
  }));
  const data = { rows, values: samples(template.fields ?? [], 0) };
  return (
    <CollectionView collection={{ id: '', revision: 0, sent: [], template, data }} send={nothing} edit={nothing} />
  );
}
