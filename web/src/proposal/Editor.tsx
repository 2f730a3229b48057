import { Button } from 'antd';
import { useLayoutEffect, useMemo, useRef } from 'react';
import { api } from '../api/client';
import { isList, isRecord, type JsonRecord, toJson } from '../api/json';
import { distinguished } from '../form/Reference';
import { SchemaForm } from '../form/SchemaForm';
import { Problem } from '../ui/Problem';
import { useCommonText } from '../ui/text';
import { own } from './Looked';
import { type Item, useEdit } from './queries';
import { useProposalText } from './text';

const recordOf = (value: unknown) => (isRecord(value) ? value : {});

/** The part of an input schema that the member may edit, beginning with what is asked and what is given. */
function editable(schema: unknown, item: Item, onlyAsks: boolean) {
  const root = recordOf(schema);
  const parts = [root, ...(isList(root.allOf) ? root.allOf.map(recordOf) : [])];
  const declared = new Map(parts.flatMap((part) => Object.entries(recordOf(part.properties))));
  const asks = new Map(item.asks?.map((ask) => [ask.field, ask]));
  const others = onlyAsks ? [] : [...item.changes.map(({ field }) => field), ...declared.keys()];
  const properties = [...new Set([...asks.keys(), ...others])].flatMap((name): [string, JsonRecord][] => {
    const property = recordOf(declared.get(name));
    const ask = asks.get(name);
    if (ask?.candidates) {
      const oneOf = distinguished(ask.candidates).map(({ value, label }) => ({ const: value, title: label }));
      return [[name, { title: ask.label, oneOf }]];
    }
    // A default would make the member's choice for them.
    if (ask) return [[name, { ...property, default: undefined }]];
    const fixed = property['x-generated'] === true || property.readOnly === true;
    return !declared.has(name) || fixed || item.target.some(({ field }) => field === name) ? [] : [[name, property]];
  });
  const required = [
    ...parts.flatMap((part) => (isList(part.required) ? part.required : [])),
    ...[...asks.values()].filter(({ choose }) => choose).map(({ field }) => field),
  ];
  return { $defs: root.$defs, type: 'object', properties: Object.fromEntries(properties), required };
}

interface Props {
  proposalId: string;
  item: Item;
  schema: unknown;
  /** Absent while the form only asks for what the item waits for, and cannot be left. */
  onClose?: () => void;
  onlyAsks: boolean;
}

/**
 * Changes an item's input. It sends only what the member has changed, so it can stay open, with what
 * they have typed, while a later proposal is merged. Give it a new key when the item's asks change.
 */
export default function Editor({ proposalId, item, schema, onlyAsks, onClose }: Props) {
  const t = useProposalText();
  const common = useCommonText();
  const edit = useEdit(proposalId, item);
  const shown = useMemo(() => editable(schema, item, onlyAsks), [schema, item, onlyAsks]);
  const initial = Object.fromEntries(
    Object.entries(recordOf(item.input)).filter(([name]) => !item.asks?.some((ask) => ask.open && ask.field === name)),
  );

  // The button that opened it has gone, and so will its own, each with the keyboard's place.
  const root = useRef<HTMLDivElement>(null);
  const opened = !!onClose;
  useLayoutEffect(() => {
    const form = root.current;
    if (opened) form?.querySelector<HTMLElement>('input, textarea')?.focus();
    return () => {
      if (form?.contains(document.activeElement)) form.closest<HTMLElement>('.item')?.focus({ preventScroll: true });
    };
  }, [opened]);

  function submit(value: JsonRecord, untouched: JsonRecord) {
    const changed = Object.entries(value).filter(
      ([name, next]) => !Object.hasOwn(initial, name) || toJson(next) !== toJson(own(untouched, name)),
    );
    const keep = Object.keys(untouched).filter((name) => Object.hasOwn(initial, name) && !Object.hasOwn(value, name));
    if (changed.length + keep.length === 0) onClose?.();
    else if (!edit.isPending) edit.mutate({ fields: Object.fromEntries(changed), keep }, { onSuccess: onClose });
  }

  const references = (field: string) => ({
    names: own(item.looks, field)?.names,
    search: async (q: string) => {
      const params = { path: { id: proposalId, item: item.id }, query: { field, q } };
      return (await api.get('/proposals/{id}/items/{item}/choices', { params })).items;
    },
  });

  return (
    <div className="item-editor" ref={root}>
      <p>{t(!onClose ? 'edit.asked' : item.kind === 'update' ? 'edit.update' : 'edit.other')}</p>
      <SchemaForm
        schema={shown}
        initial={initial}
        updates={item.kind === 'update'}
        references={references}
        onSubmit={submit}
      >
        <Problem error={edit.error} />
        <div className="item-actions">
          {onClose && <Button onClick={onClose}>{common('cancel')}</Button>}
          <Button type="primary" htmlType="submit" loading={edit.isPending}>
            {t('edit.submit')}
          </Button>
        </div>
      </SchemaForm>
    </div>
  );
}
