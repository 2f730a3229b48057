import { Button } from 'antd';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { useCommonText } from '../../ui/text';
import type { Connection } from '../connections/queries';
import { useChange } from '../kit/change';
import { Fold } from '../kit/Fold';
import { Panel } from '../kit/Panel';
import { useVendorText } from './text';

export function MemberSync({ connection, onClose }: { connection: Connection; onClose: () => void }) {
  const t = useVendorText();
  const common = useCommonText();
  const account = connection.auth.settings?.syncUsername;
  const sync = useChange(() =>
    api.post('/admin/connections/{code}/sync-members', { params: { path: { code: connection.code } } }),
  );
  const footer = (
    <>
      <Problem error={sync.error} />
      <div className="row">
        <Button className="pushed" onClick={onClose}>
          {common('close')}
        </Button>
        <Button type="primary" disabled={!account} loading={sync.isPending} onClick={() => sync.mutate()}>
          {t('sync.run')}
        </Button>
      </div>
    </>
  );
  return (
    <Panel title={t('sync.title')} footer={footer} onClose={onClose}>
      <div className="sections">
        {account ? <p>{t('sync.intro', { account })}</p> : <Note tone="info">{t('sync.noAccount')}</Note>}
        <div role="status">{sync.data && <SyncReport report={sync.data} />}</div>
      </div>
    </Panel>
  );
}

export function SyncReport({ report }: { report: Schemas['MemberSync'] }) {
  const t = useVendorText();
  const lists = ['added', 'updated', 'left'] as const;
  return (
    <div className="stack">
      <div className="figures">
        {lists.map((name) => (
          <span key={name}>
            <strong>{report[name].length}</strong> {t(`sync.${name}`)}
          </span>
        ))}
        <span>
          <strong>{report.unchanged}</strong> {t('sync.unchanged')}
        </span>
      </div>
      {!report.complete && <Note tone="warn">{t('sync.incomplete')}</Note>}
      {!report.withRoles && <Note tone="info">{t('sync.noRoles')}</Note>}
      {report.conflicts.map((conflict) => (
        <Note key={conflict} tone="warn">
          <p>{t('sync.conflict')}</p>
          <p className="note-detail" lang="en">
            {conflict}
          </p>
        </Note>
      ))}
      <div>
        {lists.map(
          (name) =>
            report[name].length > 0 && (
              <Fold key={name} summary={t(`sync.${name}`)} open={report[name].length <= 30}>
                <p className="value">{report[name].join(', ')}</p>
              </Fold>
            ),
        )}
      </div>
    </div>
  );
}
