import { Button } from 'antd';
import { ListPlus, RefreshCw } from 'lucide-react';
import { Link } from 'react-router';
import { api } from '../../api/client';
import { Problem } from '../../ui/Problem';
import { Report } from '../import/Report';
import { useChange } from '../kit/change';
import { Panel } from '../kit/Panel';
import { type Connection, nameOf } from './queries';
import { useConnectionText } from './text';

/** Registers an adapter's presets, or what a server offers, and shows what came of it. */
export function Sync({ connection, lists }: { connection: Connection; lists: 'presets' | 'server' }) {
  const t = useConnectionText();
  const { code } = connection;
  const sync = useChange(() => api.post('/admin/connections/{code}/sync', { params: { path: { code } } }));
  const { data, error } = sync;
  return (
    <>
      <Button
        icon={lists === 'server' ? <RefreshCw /> : <ListPlus />}
        loading={sync.isPending}
        onClick={() => sync.mutate()}
      >
        {t(`sync.${lists}`)}
      </Button>
      {(data ?? error) && (
        <Panel title={`${t(`sync.${lists}`)} · ${nameOf(connection)}`} onClose={sync.reset}>
          <Problem error={error} />
          {data && (
            <div className="stack">
              <p>{t(`sync.${lists}Hint`)}</p>
              <Report
                busy={false}
                report={{
                  ...data,
                  problems: [],
                  skipped: data.skipped.map(({ operation, reason }) => ({ method: '', path: operation, reason })),
                }}
              />
              <Link to={`/console/capabilities?connection=${code}&status=pending`}>{t('sync.review')}</Link>
            </div>
          )}
        </Panel>
      )}
    </>
  );
}
