import { useQuery } from '@tanstack/react-query';
import { Button, Checkbox } from 'antd';
import { FileUp } from 'lucide-react';
import { useState } from 'react';
import { allPages, api, type Schemas } from '../../api/client';
import { encode, takeFiles } from '../../knowledge/files';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useChange } from '../kit/change';
import { Group } from '../kit/fields';
import { Listing } from '../kit/Listing';
import { Panel } from '../kit/Panel';
import { useConsoleText } from '../text';
import { useMemberText } from './text';
import '../import/import.css';

type Report = Schemas['RosterReport'];
type Change = Schemas['RosterChange'];

const shownAtMost = 100;

async function send(file: File, options: { add: boolean; dryRun?: boolean }) {
  const [{ name, data } = { name: '', data: '' }] = await encode([file]);
  return api.post('/admin/members/import', { body: { name, data, ...options } });
}

export function ImportMembers({ onClose }: { onClose: () => void }) {
  const t = useMemberText();
  const shared = useConsoleText();
  const [chosen, setChosen] = useState<{ file: File; at: number }>();
  const [add, setAdd] = useState(false);
  const apply = useChange((file: File) => send(file, { add }));
  const trial = useQuery({
    queryKey: ['roster', chosen?.at, add],
    queryFn: chosen && (() => send(chosen.file, { add, dryRun: true })),
    enabled: !!chosen && apply.isIdle,
    gcTime: 0,
  });
  const unmapped = useQuery({
    queryKey: ['admin', 'unmapped'],
    queryFn: () => allPages((query) => api.get('/admin/members/unmapped', { params: { query } })),
  });
  const ready = !!trial.data?.changes.length && trial.data.problems.every(({ severity }) => severity !== 'error');

  function choose(file?: File) {
    apply.reset();
    setChosen(file && { file, at: Date.now() });
  }

  const footer = (
    <>
      <Problem error={apply.error} />
      <div className="row">
        <Button className="pushed" onClick={onClose}>
          {shared('done')}
        </Button>
        {chosen && !apply.data && (
          <Button type="primary" disabled={!ready} loading={apply.isPending} onClick={() => apply.mutate(chosen.file)}>
            {t('import.apply')}
          </Button>
        )}
      </div>
    </>
  );
  return (
    <Panel wide title={t('import.title')} onClose={onClose} footer={footer}>
      <div className="stack">
        <p>{t('import.format')}</p>
        <label className="drop">
          <FileUp />
          {chosen?.file.name ?? t('import.choose')}
          <input type="file" accept=".csv,.tsv,.xlsx" onChange={({ target }) => choose(takeFiles(target)[0])} />
        </label>
        <Checkbox checked={add} disabled={!!apply.data} onChange={({ target }) => setAdd(target.checked)}>
          {t('import.add')}
        </Checkbox>
        {apply.data ? (
          <Outcome report={apply.data} />
        ) : chosen ? (
          <Loaded query={trial}>{(report) => <Outcome report={report} />}</Loaded>
        ) : (
          <Loaded query={unmapped}>{({ items }) => <Unmapped list={items} />}</Loaded>
        )}
      </div>
    </Panel>
  );
}

function differences({ before, after }: Change) {
  const values = (profile?: Change['after']) => ({
    ...profile?.identities,
    ' name': profile?.name,
    ' manager': profile?.manager,
  });
  const [old, next] = [new Map(Object.entries(values(before))), new Map(Object.entries(values(after)))];
  return [...new Set([...old.keys(), ...next.keys()])]
    .map((key) => ({ key, from: old.get(key), to: next.get(key) }))
    .filter(({ from, to }) => from !== to);
}

function Outcome({ report: { applied, changes, unchanged, problems, unmapped } }: { report: Report }) {
  const t = useMemberText();
  const errors = problems.filter(({ severity }) => severity === 'error');
  const ended = changes.filter(
    (change) => change.before && differences(change).some(({ key }) => !key.startsWith(' ')),
  );
  const labelOf = (key: string) => (key === ' name' ? t('name') : key === ' manager' ? t('manager') : key);
  return (
    <>
      <Note tone={errors.length > 0 ? 'bad' : applied ? 'good' : 'info'}>
        {errors.length > 0
          ? t('import.refused')
          : t(applied ? 'import.applied' : 'import.planned', { changed: changes.length, unchanged })}
      </Note>
      {!applied && ended.length > 0 && <Note tone="warn">{t('import.ends', { count: ended.length })}</Note>}
      {[...new Set([...errors, ...problems])].slice(0, shownAtMost).map(({ severity, line, message }, index) => (
        <p key={index} className={severity === 'error' ? undefined : 'faint'}>
          {line > 0 && <strong>{t('import.row', { line })} </strong>}
          {message}
        </p>
      ))}
      {changes.length > 0 && (
        <Listing
          label={t('import.changes')}
          rows={changes.slice(0, shownAtMost)}
          keyOf={({ login }) => login}
          columns={[
            { title: t('login'), cell: ({ login, before }) => (before ? login : t('import.new', { login })) },
            {
              title: t('import.changes'),
              fit: 'main',
              cell: (change) => (
                <div className="row">
                  {differences(change).map(({ key, from, to }) => (
                    <code key={key} className="chip">
                      <span>{labelOf(key)}</span> {from && `${from} → `}
                      {to ?? '–'}
                    </code>
                  ))}
                </div>
              ),
            },
          ]}
        />
      )}
      {changes.length > shownAtMost && (
        <p className="faint">{t('import.more', { count: changes.length - shownAtMost })}</p>
      )}
      <Unmapped list={unmapped} />
    </>
  );
}

function Unmapped({ list }: { list: Report['unmapped'] }) {
  const t = useMemberText();
  return (
    <Group title={t('import.unmapped')} hint={t(list.length > 0 ? 'import.unmappedHint' : 'import.allMapped')}>
      {list.map(({ connection, attribute, logins }) => (
        <details key={`${connection}.${attribute ?? ''}`} open={logins.length <= shownAtMost}>
          <summary>
            {[connection, attribute].filter(Boolean).join('.')} ({logins.length})
          </summary>
          <p>{logins.join(', ')}</p>
        </details>
      ))}
    </Group>
  );
}
