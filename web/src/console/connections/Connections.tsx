import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { Activity, FileDown, Plug } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client';
import { Badge, Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { useRoleNames } from '../../ui/roles';
import { statuses } from '../capabilities/queries';
import { useCapabilityText } from '../capabilities/text';
import { Import } from '../import/Import';
import { Tile, TilePage } from '../kit/Tiles';
import { ConnectionEditor } from './ConnectionEditor';
import { type Connection, nameOf, useConnections } from './queries';
import { useConnectionText } from './text';

export function Connections() {
  const t = useConnectionText();
  const connections = useConnections();
  return (
    <TilePage
      words={(key) => t(key)}
      icon={Plug}
      query={connections}
      tile={(connection, edit) => <ConnectionTile connection={connection} onEdit={edit} />}
      editor={(connection, close) => (
        <ConnectionEditor connection={connection} adapters={connections.data?.adapters ?? []} onClose={close} />
      )}
    />
  );
}

function ConnectionTile({ connection, onEdit }: { connection: Connection; onEdit: () => void }) {
  const t = useConnectionText();
  const capabilityText = useCapabilityText();
  const roleNames = useRoleNames();
  const { code, auth, roles, capabilities } = connection;
  const [importing, setImporting] = useState(false);
  const test = useMutation({
    mutationFn: () => api.post('/admin/connections/{code}/test', { params: { path: { code } } }),
  });
  const actions = (
    <>
      {' '}
      {connection.adapter === 'http' && (
        <Button icon={<FileDown />} onClick={() => setImporting(true)}>
          {t('import')}
        </Button>
      )}
      <Button icon={<Activity />} loading={test.isPending} onClick={() => test.mutate()}>
        {t('test')}
      </Button>
    </>
  );
  return (
    <Tile
      title={nameOf(connection)}
      address={connection.baseUrl}
      code={code}
      actions={actions}
      test={test}
      onEdit={onEdit}
    >
      <div className="row">
        <Badge>
          {t('auth.label')} · {t(`auth.${auth.type}`)}
        </Badge>
        {auth.type !== 'none' && <Badge>{t(auth.perMember ? 'auth.own' : 'auth.shared')}</Badge>}
        {auth.identityHeader && <Badge>{auth.identityHeader}</Badge>}
        {connection.external && <Badge tone="warn">{t('external')}</Badge>}
        {roles && <Badge tone="info">{roleNames(roles)}</Badge>}
      </div>
      <div className="figures">
        {statuses.map((status) => (
          <Link key={status} to={`/console/capabilities?connection=${code}&status=${status}`}>
            <strong>{capabilities[status] ?? 0}</strong> {capabilityText(`status.${status}`)}
          </Link>
        ))}
      </div>
      <div role="status" className="stack">
        {test.isSuccess && <Note tone="good">{t('answers')}</Note>}
      </div>
      <Problem error={test.error} />

      {importing && <Import connection={connection} onClose={() => setImporting(false)} />}
    </Tile>
  );
}
