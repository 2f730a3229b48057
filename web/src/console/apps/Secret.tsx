import { Button } from 'antd';
import { KeyRound } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { Copyable } from '../../ui/Copyable';
import { FormDialog } from '../../ui/FormDialog';
import { Section } from '../../ui/Page';
import { useChange } from '../kit/change';
import { useAppsText } from './text';

export function Secret({ app: { id, hasSecret } }: { app: Schemas['AppDetail'] }) {
  const t = useAppsText();
  const [asking, setAsking] = useState(false);
  const make = useChange(() => api.post('/admin/apps/{id}/secret', { params: { path: { id } } }));
  const action = t(hasSecret ? 'secret.replace' : 'secret.make');
  const button = (
    <Button icon={<KeyRound />} onClick={() => setAsking(true)}>
      {action}
    </Button>
  );
  return (
    <Section title={t('secret.title')} description={t('secret.description', { id })} actions={button}>
      <p className="faint">{t(make.data ? 'secret.once' : hasSecret ? 'secret.set' : 'secret.none')}</p>
      {make.data && <Copyable text={make.data.secret} />}
      {asking && (
        <FormDialog
          title={action}
          description={t(hasSecret ? 'secret.ends' : 'secret.once')}
          submitText={action}
          danger={hasSecret}
          submit={() => make.mutateAsync()}
          onClose={() => setAsking(false)}
        />
      )}
    </Section>
  );
}
