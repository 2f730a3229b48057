import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { Activity, FileDown, Pencil, Plug, Plus } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client';
import { Badge, Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { useRoleNames } from '../../ui/roles';
import { Empty, Loaded } from '../../ui/states';
import { statuses } from '../capabilities/queries';
import { useCapabilityText } from '../capabilities/text';
import { Import } from '../import/Import';
import { useConsoleText } from '../text';
import { ConnectionEditor } from './ConnectionEditor';
import { type Connection, nameOf, useConnections } from './queries';
import { useConnectionText } from './text';

export function Connections() {
  const t = useConnectionText();
  const connections = useConnections();
  const [editing, setEditing] = useState<Connection | 'new'>();
  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        <Button type="primary" icon={<Plus />} disabled={!connections.data} onClick={() => setEditing('new')}>
          {t('add')}
        </Button>
      }
    >
      <Loaded query={connections}>
        {({ items, adapters }) => (
          <>
            {items.length === 0 && (
              <Empty icon={Plug} title={t('none')}>
                {t('noneHint')}
              </Empty>
            )}
            <div className="tiles">
              {items.map((connection) => (
                <Tile
                  key={connection.code + connection.baseUrl}
                  connection={connection}
                  onEdit={() => setEditing(connection)}
                />
              ))}
            </div>
            {editing && (
              <ConnectionEditor
                connection={editing === 'new' ? undefined : editing}
                adapters={adapters}
                onClose={() => setEditing(undefined)}
              />
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Tile({ connection, onEdit }: { connection: Connection; onEdit: () => void }) {
  const t = useConnectionText();
  const shared = useConsoleText();
  const capabilityText = useCapabilityText();
  const roleNames = useRoleNames();
  const { code, auth, roles, capabilities } = connection;
  const [importing, setImporting] = useState(false);
  const test = useMutation({
    mutationFn: () => api.post('/admin/connections/{code}/test', { params: { path: { code } } }),
  });
  return (
    <section className="tile sheet" aria-label={nameOf(connection)}>
      <header>
        <h2>{nameOf(connection)}</h2>
        <code className="chip">{code}</code>
      </header>
      <code className="faint">{connection.baseUrl}</code>
      <div className="row">
        <Badge>
          {t('auth.label')} · {t(`auth.${auth.type}`)}
        </Badge>
        {auth.type !== 'none' && <Badge>{t(auth.perMember ? 'auth.own' : 'auth.shared')}</Badge>}
        {auth.identityHeader && <Badge>{auth.identityHeader}</Badge>}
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
      <footer className="row">
        <Button icon={<FileDown />} onClick={() => setImporting(true)}>
          {t('import')}
        </Button>
        <Button icon={<Activity />} loading={test.isPending} onClick={() => test.mutate()}>
          {t('test')}
        </Button>
        <Button
          type="text"
          className="pushed"
          icon={<Pencil />}
          onClick={() => {
            test.reset();
            onEdit();
          }}
        >
          {shared('edit')}
        </Button>
      </footer>
      {importing && <Import connection={connection} onClose={() => setImporting(false)} />}
    </section>
  );
}
