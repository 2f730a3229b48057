import { useQuery } from '@tanstack/react-query';
import { Button, Form, Input } from 'antd';
import { useState } from 'react';
import { api, type Schemas } from '../api/client';
import { FormDialog } from '../ui/FormDialog';
import { useRequired } from '../ui/rules';
import { Badge } from '../ui/Note';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { useCommonText } from '../ui/text';
import { useAccountText } from './text';

export function Connections() {
  const t = useAccountText();
  const list = useQuery({ queryKey: ['ownConnections'], queryFn: () => api.get('/me/connections') });
  return (
    <Section title={t('connections.title')} description={t('connections.description')}>
      <Loaded query={list}>
        {({ items }) =>
          items.length === 0 ? (
            <p className="faint">{t('connections.none')}</p>
          ) : (
            <ul className="holdings">
              {items.map((connection) => (
                <Connection key={connection.code} connection={connection} onChange={() => list.refetch()} />
              ))}
            </ul>
          )
        }
      </Loaded>
    </Section>
  );
}

function Connection({ connection, onChange }: { connection: Schemas['OwnConnection']; onChange: () => unknown }) {
  const t = useAccountText();
  const common = useCommonText();
  const required = useRequired();
  const [dialog, setDialog] = useState<'store' | 'remove'>();
  const { code, name, identity, authType, needsCredential, hasCredential } = connection;
  const params = { path: { code } };
  const close = () => setDialog(undefined);
  return (
    <li>
      <div>
        <strong>{name}</strong>
        {identity && <p className="faint">{t('connections.identity', { identity })}</p>}
      </div>
      {needsCredential ? (
        <>
          <Badge tone={hasCredential ? 'good' : 'warn'}>
            {t(hasCredential ? 'connections.stored' : 'connections.missing')}
          </Badge>
          <Button size="small" onClick={() => setDialog('store')}>
            {t(hasCredential ? 'connections.replace' : 'connections.add')}
          </Button>
          {hasCredential && (
            <Button size="small" onClick={() => setDialog('remove')}>
              {common('remove')}
            </Button>
          )}
        </>
      ) : (
        <span className="faint">{t('connections.shared')}</span>
      )}
      {dialog === 'store' && (
        <FormDialog<Schemas['Credential']>
          title={t('connections.dialog', { name })}
          description={t('connections.kept')}
          onClose={close}
          submit={(body) => api.put('/me/connections/{code}/credential', { params, body }).then(onChange)}
        >
          {authType === 'basic' && (
            <Form.Item name="username" label={t('connections.username')} rules={required}>
              <Input autoComplete="off" />
            </Form.Item>
          )}
          <Form.Item
            name="secret"
            label={t(authType === 'basic' ? 'connections.password' : 'connections.token')}
            rules={required}
          >
            {/* "new-password" keeps the browser from filling in the Countersign password. */}
            <Input type="password" autoComplete="new-password" />
          </Form.Item>
        </FormDialog>
      )}
      {dialog === 'remove' && (
        <FormDialog
          title={t('connections.removeQuestion', { name })}
          submitText={common('remove')}
          danger
          onClose={close}
          submit={() => api.delete('/me/connections/{code}/credential', { params }).then(onChange)}
        />
      )}
    </li>
  );
}
