import { Button } from 'antd';
import { Activity, FileDown, Plug } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client';
import { useAdapterWords } from '../../ui/AdapterField';
import { Badge, Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { useRoleNames } from '../../ui/roles';
import { statuses } from '../capabilities/queries';
import { useCapabilityText } from '../capabilities/text';
import { Import } from '../import/Import';
import { useChange } from '../kit/change';
import { Tile, TilePage } from '../kit/Tiles';
import { VendorActions } from '../vendors/VendorActions';
import { ConnectionEditor } from './ConnectionEditor';
import { type Connection, nameOf, useConnections } from './queries';
import { Sync } from './Sync';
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
      editor={(connection, close) =>
        connections.data && <ConnectionEditor connection={connection} list={connections.data} onClose={close} />
      }
    />
  );
}

function ConnectionTile({ connection, onEdit }: { connection: Connection; onEdit: () => void }) {
  const t = useConnectionText();
  const capabilityText = useCapabilityText();
  const roleNames = useRoleNames();
  const { code, auth, roles, capabilities } = connection;
  const words = useAdapterWords();
  const adapter = useConnections().data?.adapters.find(({ vendor }) => vendor === connection.adapter);
  const authType = adapter?.authTypes.find((one) => one.code === auth.type);
  const [importing, setImporting] = useState(false);
  const test = useChange(() => api.post('/admin/connections/{code}/test', { params: { path: { code } } }));
  const actions = (
    <>
      {connection.lists && <Sync connection={connection} lists={connection.lists} />}
      {['http', 'ruoyi'].includes(connection.adapter) && (
        <Button icon={<FileDown />} onClick={() => setImporting(true)}>
          {t('import')}
        </Button>
      )}
      <VendorActions connection={connection} />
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
        <Badge>{words(adapter?.name) || connection.adapter}</Badge>
        {!adapter?.managed && (
          <Badge>
            {t('auth.label')} · {words(authType?.name) || auth.type}
          </Badge>
        )}
        {authType?.holder === 'either' && <Badge>{t(auth.perMember ? 'auth.own' : 'auth.shared')}</Badge>}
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
        {connection.paused && <Note tone="warn">{t('paused')}</Note>}
        {test.isSuccess && (
          <Note tone="good">
            <p>{t('answers')}</p>
            {test.data.found && <p className="note-detail">{test.data.found}</p>}
          </Note>
        )}
      </div>
      <Problem error={test.error} />

      {importing && <Import connection={connection} onClose={() => setImporting(false)} />}
    </Tile>
  );
}
