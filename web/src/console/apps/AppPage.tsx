import { useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { api, hasCode, type Schemas } from '../../api/client';
import { NotFound } from '../../shell/deadEnds';
import { Page, Section } from '../../ui/Page';
import { Loaded } from '../../ui/states';
import { useTimeFormat } from '../../ui/time';
import { Fold } from '../kit/Fold';
import { Remove } from '../kit/Remove';
import { EditorPage } from '../skills/EditorPage';
import { Access } from './Access';
import { Capabilities, Changes } from './parts';
import { Proof } from './Proof';
import { Register } from './Register';
import { Secret } from './Secret';
import { useAppsText } from './text';
import './apps.css';

export function AppPage() {
  const t = useAppsText();
  const { id = '' } = useParams();
  const query = useQuery({
    queryKey: ['admin', 'apps', id],
    queryFn: () => api.get('/admin/apps/{id}', { params: { path: { id } } }),
  });
  // The page stays while a removal is read back, so that it can still leave.
  if (hasCode(query.error, 'not_found') && !query.data) return <NotFound />;
  return (
    <EditorPage back={t('title')} to="/console/apps">
      <Loaded query={query}>{(app) => <Details key={id} app={app} />}</Loaded>
    </EditorPage>
  );
}

function Details({ app }: { app: Schemas['AppDetail'] }) {
  const t = useAppsText();
  const navigate = useNavigate();
  const format = useTimeFormat();
  const [updating, setUpdating] = useState(false);
  const { id, name, statuses } = app;
  const actions = (
    <>
      <Remove
        title={t('remove.title', { name })}
        effect={t('remove.effect')}
        remove={() => api.delete('/admin/apps/{id}', { params: { path: { id } } })}
        onDone={() => navigate('/console/apps')}
      />
      <Button icon={<RefreshCw />} onClick={() => setUpdating(true)}>
        {t('register.update')}
      </Button>
    </>
  );
  const review = !!statuses.pending && (
    <Link to={`/console/capabilities?connection=${id}&status=pending`}>{t('review', { count: statuses.pending })}</Link>
  );
  return (
    <Page wide title={name} description={[id, app.version.version, app.origin].join(' · ')} actions={actions}>
      <div className="sections">
        <Proof app={app} />
        <Section title={t('capabilities')} description={t('capabilitiesHint')} actions={review}>
          {app.capabilities.length > 0 ? (
            <Capabilities linked list={app.capabilities} />
          ) : (
            <p className="faint">{t('noCapabilities')}</p>
          )}
        </Section>
        <Access app={app} />
        <Secret app={app} />
        <Section title={t('versions')}>
          <div>
            {app.history.map(({ number, version, registeredAt, changes }) => (
              <Fold key={number} summary={`${version} · ${format(registeredAt)}`}>
                {changes.length > 0 ? <Changes changes={changes} /> : <p className="faint">{t('firstVersion')}</p>}
              </Fold>
            ))}
          </div>
        </Section>
      </div>
      {updating && <Register app={app} onClose={() => setUpdating(false)} />}
    </Page>
  );
}
