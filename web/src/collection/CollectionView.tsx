import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { Check, Pencil, Plus, Rows3, TableProperties, Trash2 } from 'lucide-react';
import { useState } from 'react';
import type { Schemas } from '../api/client';
import type { JsonRecord } from '../api/json';
import { Answers } from '../field/Answers';
import type { Issues } from '../field/model';
import { Sheet } from '../field/Sheet';
import { FormDialog } from '../ui/FormDialog';
import { Badge, Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { useCommonText } from '../ui/text';
import { Value } from '../ui/Value';
import { Browser } from './Browser';
import { EditDialog } from './EditDialog';
import { type Action, type Collection, isEligible, isFinished, keyOf, nameOf } from './model';
import { useCollectionText } from './text';
import './collection.css';

type Outcome = Pick<Schemas['CollectionOutcome'], 'issues' | 'row'>;

interface Props {
  collection: Collection;
  send: (click: Schemas['CollectionClick']) => Promise<Outcome>;
  edit: (edit: Schemas['CollectionEdit']) => Promise<Outcome>;
}

/** An edit that has been begun, at the revision that the member then saw. */
export type Editing = Schemas['CollectionEdit'] & { issues?: Issues };

export function CollectionView({ collection, send, edit }: Props) {
  const t = useCollectionText();
  const common = useCommonText();
  const { template, data, closed, revision, sent } = collection;
  const { actions, fields = [] } = template;
  const editable = template.type === 'editor' && !closed;
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [editing, setEditing] = useState<Editing>();
  const rowOf = (key?: string) => data.rows.find((row) => keyOf(template, row) === key);

  function begin(kind: Editing['kind'], row?: string, issues?: Issues) {
    setEditing({ revision, kind, row, issues, values: kind === 'values' ? data.values : rowOf(row) });
  }

  const click = useMutation({
    mutationFn: ({ action, rows }: { action: Action; rows: string[] }) => send({ revision, action: action.id, rows }),
    onSuccess: ({ issues, row }) => issues && begin(row ? 'change' : 'values', row, issues),
  });

  function button(action: Action, among: JsonRecord[]) {
    const { id, scope, label } = action;
    const rows = among.filter((row) => isEligible(action, row)).map((row) => keyOf(template, row));
    const isSent = sent.some(({ action, rowKeys }) => action === id && rowKeys.join('\n') === rows.join('\n'));
    const possible = scope === 'data' || (isFinished(collection) && rows.length > 0);
    const text = scope === 'selection' || scope === 'all' ? `${label} (${rows.length})` : label;
    return (
      <Button
        key={id}
        size={scope === 'row' ? 'small' : undefined}
        type={scope !== 'row' && action === actions.at(-1) ? 'primary' : undefined}
        icon={isSent && <Check />}
        aria-label={
          scope === 'row' && among[0]
            ? `${isSent ? t('sent', { label }) : label}: ${nameOf(template, among[0])}`
            : undefined
        }
        disabled={!!closed || isSent || !possible}
        onClick={() => !click.isPending && click.mutate({ action, rows })}
      >
        {isSent ? t('sent', { label: text }) : text}
      </Button>
    );
  }

  function rowButtons(row: JsonRecord) {
    const [key, name] = [keyOf(template, row), nameOf(template, row)];
    return (
      <>
        {actions.filter(({ scope }) => scope === 'row').map((action) => button(action, [row]))}
        {editable && (
          <>
            <Button
              type="text"
              size="small"
              icon={<Pencil />}
              aria-label={t('editRow', { name })}
              onClick={() => begin('change', key)}
            />
            <Button
              type="text"
              size="small"
              icon={<Trash2 />}
              aria-label={t('deleteRow', { name })}
              onClick={() => begin('delete', key)}
            />
          </>
        )}
      </>
    );
  }

  const scopes = { data: [], all: data.rows, selection: data.rows.filter((row) => selected.has(keyOf(template, row))) };
  const body = (
    <>
      {template.description && <p className="faint">{template.description}</p>}
      {data.state && data.state !== 'ready' && data.state !== 'empty' && (
        <Note tone={data.state === 'uninitialized' ? 'neutral' : 'warn'}>{t(`state.${data.state}`)}</Note>
      )}
      {data.summary !== undefined && <Value value={data.summary} />}
      {data.coverage !== undefined && (
        <div className="faint">
          {t('coverage')} <Value value={data.coverage} />
        </div>
      )}
      {fields.length > 0 && (
        <div className="collection-values">
          <Answers fields={fields} values={data.values} />
          {editable && (
            <Button size="small" icon={<Pencil />} onClick={() => begin('values')}>
              {t('editValues')}
            </Button>
          )}
        </div>
      )}
      <Browser
        template={template}
        rows={data.rows}
        buttons={rowButtons}
        selection={
          !closed && actions.some(({ scope }) => scope === 'selection') ? { selected, setSelected } : undefined
        }
      />
      <Problem error={click.error} />
      <div className="item-actions collection-actions">
        {editable && (
          <Button type="dashed" icon={<Plus />} onClick={() => begin('add')}>
            {t('addRow')}
          </Button>
        )}
        {actions.map((action) => action.scope !== 'row' && button(action, scopes[action.scope]))}
      </div>
    </>
  );
  return (
    <Sheet
      icon={template.type === 'editor' ? TableProperties : Rows3}
      title={template.title}
      state={closed && <Badge>{t(`closed.${closed}`)}</Badge>}
    >
      {closed === 'superseded' ? (
        <details className="item-fold">
          <summary>{t('earlier')}</summary>
          <div className="stack">{body}</div>
        </details>
      ) : (
        body
      )}
      {editing?.kind === 'delete' ? (
        <FormDialog
          danger
          title={t('deleteRow', { name: nameOf(template, editing.values ?? {}) })}
          submitText={common('delete')}
          submit={() => edit({ revision: editing.revision, kind: 'delete', row: editing.row })}
          onClose={() => setEditing(undefined)}
        />
      ) : (
        editing && (
          <EditDialog collection={collection} begun={editing} edit={edit} onClose={() => setEditing(undefined)} />
        )
      )}
    </Sheet>
  );
}
