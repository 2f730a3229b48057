import { useQuery } from '@tanstack/react-query';
import { Button, Checkbox, Form } from 'antd';
import { AppWindow, KeyRound, Plus } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { api, type Schemas } from '../../api/client';
import { Copyable } from '../../ui/Copyable';
import { FormDialog } from '../../ui/FormDialog';
import { Badge } from '../../ui/Note';
import { Page, Section } from '../../ui/Page';
import { Empty, Loaded } from '../../ui/states';
import { Time } from '../../ui/time';
import { useChange } from '../kit/change';
import { type Column, Listing } from '../kit/Listing';
import { Level } from './parts';
import { Register } from './Register';
import { useAppsText } from './text';
import './apps.css';

export function Apps() {
  const t = useAppsText();
  const query = useQuery({ queryKey: ['admin', 'apps'], queryFn: () => api.get('/admin/apps') });
  const [registering, setRegistering] = useState(false);
  const columns: Column<Schemas['AppSummary']>[] = [
    {
      title: t('app'),
      fit: 'main',
      cell: ({ id, name, origin }) => (
        <div className="app-name">
          <Link className="row-link" to={`/console/apps/${id}`}>
            {name}
          </Link>
          <code className="faint">{origin}</code>
        </div>
      ),
    },
    { title: t('version'), fit: 'tight', cell: ({ version }) => <code>{version.version}</code> },
    { title: t('proof.level'), fit: 'tight', cell: ({ proved }) => <Level proved={proved} /> },
    {
      title: t('capabilities'),
      fit: 'tight',
      cell: ({ statuses: { pending = 0, published = 0 } }) =>
        pending > 0 ? (
          <Badge tone="warn">{t('pending', { count: pending })}</Badge>
        ) : (
          t('published', { count: published })
        ),
    },
  ];
  const add = (
    <Button type="primary" icon={<Plus />} onClick={() => setRegistering(true)}>
      {t('register.open')}
    </Button>
  );
  return (
    <Page wide title={t('title')} description={t('description')} actions={add}>
      <Loaded query={query}>
        {({ items, keys }) => (
          <div className="sections">
            {items.length === 0 ? (
              <Empty icon={AppWindow} title={t('none')}>
                {t('noneHint')}
              </Empty>
            ) : (
              <Listing label={t('title')} rows={items} keyOf={({ id }) => id} columns={columns} />
            )}
            <Keys keys={keys} />
          </div>
        )}
      </Loaded>
      {registering && <Register onClose={() => setRegistering(false)} />}
    </Page>
  );
}

function Keys({ keys }: { keys: Schemas['KeyInfo'][] }) {
  const t = useAppsText();
  const [asking, setAsking] = useState(false);
  const rotation = useChange((body: Schemas['KeyRotation']) => api.post('/admin/app-keys', { body }));
  const rotate = (
    <Button icon={<KeyRound />} onClick={() => setAsking(true)}>
      {t('keys.rotate')}
    </Button>
  );
  return (
    <Section title={t('keys.title')} description={t('keys.description')} actions={rotate}>
      <Copyable text={new URL('.well-known/k3-jwks.json', document.baseURI).href} />
      <ul className="lines app-lines">
        {keys.map(({ id, createdAt }, index) => (
          <li key={id}>
            <div>
              <code>{id}</code>
            </div>
            <div className="row">
              <Time at={createdAt} />
              <Badge tone={index === 0 ? 'good' : 'neutral'}>{t(index === 0 ? 'keys.signs' : 'keys.verifies')}</Badge>
            </div>
          </li>
        ))}
      </ul>
      {asking && (
        <FormDialog<Schemas['KeyRotation']>
          title={t('keys.rotate')}
          description={t('keys.effect')}
          submitText={t('keys.confirm')}
          submit={rotation.mutateAsync}
          onClose={() => setAsking(false)}
        >
          <Form.Item name="revoke" valuePropName="checked" extra={t('keys.revokeHint')}>
            <Checkbox>{t('keys.revoke')}</Checkbox>
          </Form.Item>
        </FormDialog>
      )}
    </Section>
  );
}
