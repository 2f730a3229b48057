import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { useEffect, useRef, useState } from 'react';
import type { Schemas } from '../api/client';
import { toJson } from '../api/json';
import { Answers } from '../field/Answers';
import { FieldList } from '../field/FieldList';
import { focusFirstIssue, type Issues } from '../field/model';
import { Dialog } from '../ui/Dialog';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { useCommonText } from '../ui/text';
import type { Editing } from './CollectionView';
import { type Collection, keyOf } from './model';
import { useCollectionText } from './text';

interface Props {
  collection: Collection;
  begun: Editing;
  edit: (edit: Schemas['CollectionEdit']) => Promise<{ issues?: Issues }>;
  onClose: () => void;
}

/** Edits one row, or the values above the rows. If they change meanwhile, it shows that, and keeps what was typed. */
export function EditDialog({ collection: { template, data, revision }, begun, edit, onClose }: Props) {
  const t = useCollectionText();
  const common = useCommonText();
  const { kind, row } = begun;
  const form = useRef<HTMLFormElement>(null);
  const [values, setValues] = useState(begun.values ?? {});
  const fields = (kind === 'values' ? template.fields : template.rows.fields) ?? [];
  const stored = kind === 'values' ? data.values : data.rows.find((other) => keyOf(template, other) === row);
  const overtaken = toJson(stored) !== toJson(begun.values);
  const save = useMutation({
    mutationFn: () => edit({ revision, kind, row, values }),
    onSuccess: ({ issues }) => !issues && onClose(),
  });
  const issues = save.data?.issues ?? (save.isIdle ? begun.issues : undefined);
  useEffect(() => focusFirstIssue(form.current), [issues]);
  return (
    <Dialog title={t(kind === 'add' ? 'addRow' : 'edit')} width={520} onCancel={onClose} mask={{ closable: false }}>
      <form
        ref={form}
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!save.isPending) save.mutate();
        }}
      >
        <FieldList
          fields={fields}
          values={values}
          issues={issues}
          onChange={(name, value) => setValues({ ...values, [name]: value })}
        />
        {overtaken && !save.isPending && (
          <Note tone="warn">
            <p>{t(stored ? 'overtaken' : 'rowGone')}</p>
            <Answers fields={fields} values={stored} />
          </Note>
        )}
        {!overtaken && <Problem error={save.error} />}
        <div className="dialog-actions">
          <Button onClick={onClose}>{common('cancel')}</Button>
          <Button type="primary" htmlType="submit" disabled={overtaken && !stored} loading={save.isPending}>
            {overtaken && !save.isPending ? t('saveAnyway') : common('save')}
          </Button>
        </div>
      </form>
    </Dialog>
  );
}
