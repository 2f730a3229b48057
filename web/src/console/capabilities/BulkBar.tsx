import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { X } from 'lucide-react';
import { useState } from 'react';
import { Problem } from '../../ui/Problem';
import { BatchDialog, type Verb } from './BatchDialog';
import { listAll, type Query, type Summary } from './queries';
import { useCapabilityText } from './text';

/** The selected capabilities, each as it was when it was selected. They outlast paging and filtering. */
export function useSelection() {
  const [seen, setSeen] = useState<ReadonlyMap<string, Summary>>(new Map());
  return {
    seen,
    clear: () => setSeen(new Map()),
    mark: (rows: Summary[], selected: boolean) =>
      setSeen((before) => {
        const next = new Map(before);
        for (const row of rows) {
          if (selected) next.set(row.code, row);
          else next.delete(row.code);
        }
        return next;
      }),
  };
}

export type Selection = ReturnType<typeof useSelection>;

const verbs: Verb[] = ['setRisk', 'setRoles', 'withdraw', 'publish'];

export function BulkBar({ selection, query, total }: { selection: Selection; query: Query; total: number }) {
  const t = useCapabilityText();
  const [verb, setVerb] = useState<Verb>();
  const selectAll = useMutation({
    mutationFn: () => listAll(query),
    onSuccess: (rows) => {
      selection.clear();
      selection.mark(rows, true);
    },
  });
  const count = selection.seen.size;
  if (count === 0 && verb) setVerb(undefined);
  if (count === 0) return null;
  return (
    <div className="action-bar">
      <Problem error={selectAll.error} />
      <div className="row">
        <Button type="text" size="small" icon={<X />} aria-label={t('select.clear')} onClick={selection.clear} />
        <strong role="status">{t('select.count', { count })}</strong>
        {total > count && (
          <Button type="link" size="small" loading={selectAll.isPending} onClick={() => selectAll.mutate()}>
            {t('select.all', { total })}
          </Button>
        )}
      </div>
      <div className="row pushed">
        {verbs.map((verb) => (
          <Button key={verb} type={verb === 'publish' ? 'primary' : 'default'} onClick={() => setVerb(verb)}>
            {t(verb)}
          </Button>
        ))}
      </div>
      {verb && <BatchDialog verb={verb} selection={selection} onClose={() => setVerb(undefined)} />}
    </div>
  );
}
