import { useMutation, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { useState } from 'react';
import { api, type Schemas } from '../api/client';
import { AdapterField } from '../ui/AdapterField';
import { FormDialog } from '../ui/FormDialog';
import { Problem } from '../ui/Problem';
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
  const [dialog, setDialog] = useState<'store' | 'remove'>();
  const { code, name, identity, credential, browser, needsCredential, hasCredential } = connection;
  const params = { path: { code } };
  const authorise = useMutation({
    mutationFn: () => api.post('/me/connections/{code}/authorisation', { params }),
    onSuccess: ({ url }) => location.assign(url),
  });
  const close = () => setDialog(undefined);
  return (
    <li>
      <div>
        <strong>{name}</strong>
        {identity && <p className="faint">{t('connections.identity', { identity })}</p>}
        <Problem error={authorise.error} />
      </div>
      {needsCredential ? (
        <>
          <Badge tone={hasCredential ? 'good' : 'warn'}>
            {t(hasCredential ? 'connections.stored' : 'connections.missing')}
          </Badge>
          {browser && (
            <Button size="small" loading={authorise.isPending} onClick={() => authorise.mutate()}>
              {t(hasCredential ? 'connections.authoriseAgain' : 'connections.authorise')}
            </Button>
          )}
          {credential && (
            <Button size="small" onClick={() => setDialog('store')}>
              {t(hasCredential ? 'connections.replace' : 'connections.add')}
            </Button>
          )}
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
          {credential?.map((field) => (
            <AdapterField key={field.name} field={field} />
          ))}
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
