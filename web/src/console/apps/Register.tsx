import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { type Source, SourcePicker } from '../import/SourcePicker';
import { useImportText } from '../import/text';
import { useChange } from '../kit/change';
import { Group, TextField } from '../kit/fields';
import { Fold } from '../kit/Fold';
import { Panel } from '../kit/Panel';
import { Capabilities, Changes, useRoleName } from './parts';
import { useAppsText } from './text';

type Trial = Schemas['AppRegistered'];

/** Shows what a manifest would change, and then registers that very text. */
export function Register({ app, onClose }: { app?: Schemas['AppDetail']; onClose: () => void }) {
  const t = useAppsText();
  const common = useCommonText();
  const navigate = useNavigate();
  const [source, setSource] = useState<Source | undefined>(
    app?.source ? { id: 0, name: app.source, request: { url: app.source } } : undefined,
  );
  const [typed, setTyped] = useState(app?.address);
  const [address, setAddress] = useState(typed);
  const { document, url } = source?.request ?? {};
  const trial = useQuery({
    queryKey: ['manifest', source?.id, address],
    queryFn: () => api.post('/admin/apps', { body: { manifest: document, url, address, dryRun: true } }),
    enabled: !!source,
    staleTime: 'static',
    gcTime: 0,
    placeholderData: (previous, query) => (query?.queryKey[1] === source?.id ? keepPreviousData(previous) : undefined),
  });
  const run = useChange(
    ({ manifest, replaces }: Trial) => api.post('/admin/apps', { body: { manifest, url, address, replaces } }),
    ({ app }) => {
      onClose();
      return navigate(`/console/apps/${app?.id}`);
    },
  );
  const report = trial.data;
  const footer = source && (
    <>
      <Problem error={run.error} />
      <div className="row">
        <Button type="text" disabled={run.isPending} onClick={() => setSource(undefined)}>
          {t('register.another')}
        </Button>
        <Button className="pushed" onClick={onClose}>
          {common('cancel')}
        </Button>
        <Button
          type="primary"
          disabled={!report?.app || typed !== address}
          loading={trial.isFetching || run.isPending}
          onClick={() => report && run.mutate(report)}
        >
          {t(report?.replaces ? 'register.accept' : 'register.run')}
        </Button>
      </div>
    </>
  );
  const about = {
    intro: t('register.intro'),
    drop: t('register.drop'),
    address: t('register.url'),
    addressHint: t('register.urlHint'),
    example: 'https://crm.example',
    accept: '.json',
  };
  return (
    <Panel wide title={t(app ? 'register.update' : 'register.open')} footer={footer} onClose={onClose}>
      <div hidden={!!source}>
        <SourcePicker about={about} onChoose={setSource} />
      </div>
      {source && (
        <div className="sections">
          <Loaded query={trial}>{(report) => <Report report={report} source={source.name} />}</Loaded>
          <Fold summary={t('register.elsewhere')} open={!!app?.address}>
            <TextField
              label={t('register.address')}
              hint={t('register.addressHint')}
              placeholder="http://10.0.0.12:8080"
              value={typed}
              onChange={setTyped}
              onBlur={() => setAddress(typed)}
            />
          </Fold>
        </div>
      )}
    </Panel>
  );
}

function Report({ report, source }: { report: Trial; source: string }) {
  const t = useAppsText();
  const importText = useImportText();
  const roleName = useRoleName();
  const { app, problems, replaces, changes, removed, permissions } = report;
  const errors = problems.filter(({ severity }) => severity === 'error').length;
  const waiting = report.capabilities.filter(({ status }) => status === 'pending');
  return (
    <>
      <div className="app-name">
        <h2>{app ? `${app.name} ${app.version.version}` : source}</h2>
        {app && <code className="faint">{app.origin}</code>}
      </div>
      <div role="status">
        {app ? (
          <Note tone="info">{t(replaces && changes.length === 0 ? 'register.same' : 'register.trial')}</Note>
        ) : (
          <Note tone="bad">{t('register.faults', { count: errors })}</Note>
        )}
      </div>
      {problems.length > 0 && (
        <ul className="lines" aria-label={t('register.problems')}>
          {problems.map(({ severity, line, message }, index) => (
            <li key={index}>
              <p className="app-problem" data-severity={severity}>
                {line > 0 && <span className="faint">{importText('line', { line })} </span>}
                <span lang="en">{message}</span>
              </p>
            </li>
          ))}
        </ul>
      )}
      {changes.length > 0 && (
        <Group title={t('register.changes')}>
          <Changes changes={changes} />
        </Group>
      )}
      {removed.length > 0 && <Note tone="warn">{t('register.removed', { codes: removed.join(', ') })}</Note>}
      {waiting.length > 0 && (
        <Group title={t('register.waiting')} hint={t('register.waitingHint')}>
          <Capabilities list={waiting} />
        </Group>
      )}
      {!replaces && permissions.length > 0 && (
        <Group title={t('access.points')} hint={t('register.pointsHint')}>
          <ul className="lines app-lines">
            {permissions.map(({ id, label, grant }) => (
              <li key={id}>
                <div>{label}</div>
                <span className="faint">{Object.keys(grant).map(roleName).join(' · ') || t('access.nobody')}</span>
              </li>
            ))}
          </ul>
        </Group>
      )}
    </>
  );
}
