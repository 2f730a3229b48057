import { useQuery } from '@tanstack/react-query';
import { Button, Checkbox, Form, Input, Radio, Select } from 'antd';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../api/client';
import { queryClient } from '../api/queries';
import { useHasRole } from '../session/account';
import { Copyable } from '../ui/Copyable';
import { FormDialog } from '../ui/FormDialog';
import { useRequired } from '../ui/rules';
import { Badge, Note } from '../ui/Note';
import { Section } from '../ui/Page';
import { Loaded } from '../ui/states';
import { useTimeFormat } from '../ui/time';
import { useOutsideText } from './text';
import '../account/account.css';

export function Tokens() {
  const t = useOutsideText();
  const [creating, setCreating] = useState(false);
  const [minted, setMinted] = useState<Schemas['MintedToken']>();

  async function create(body: Schemas['TokenRequest']) {
    setMinted(await api.post('/tokens', { body }));
    await queryClient.invalidateQueries({ queryKey: ['tokens'] });
  }

  return (
    <Section
      title={t('tokens.title')}
      description={t('tokens.description')}
      actions={
        <Button icon={<Plus />} onClick={() => setCreating(true)}>
          {t('tokens.create')}
        </Button>
      }
    >
      {minted && (
        <div className="stack" role="status">
          <Note
            tone="good"
            action={
              <Button size="small" onClick={() => setMinted(undefined)}>
                {t('tokens.done')}
              </Button>
            }
          >
            {t('tokens.once', { name: minted.name })}
          </Note>
          <Copyable text={minted.token} />
        </div>
      )}
      <Passes none={t('tokens.none')} onRevoked={(id) => minted?.id === id && setMinted(undefined)} />
      {creating && <NewToken create={create} onClose={() => setCreating(false)} />}
    </Section>
  );
}

/** The member's connected agents, or else their tokens. */
export function Passes({
  oauth = false,
  none,
  onRevoked,
}: {
  oauth?: boolean;
  none: string;
  onRevoked?: (id: string) => void;
}) {
  const t = useOutsideText();
  const format = useTimeFormat('date');
  const formatUse = useTimeFormat();
  const list = useQuery({
    queryKey: ['tokens'],
    queryFn: () => api.get('/tokens'),
    select: ({ items }) => items.filter((token) => !!token.oauth === oauth),
  });
  const [revoking, setRevoking] = useState<Schemas['Pass']>();

  async function revoke(id: string) {
    await api.delete('/tokens/{id}', { params: { path: { id } } });
    onRevoked?.(id);
    await list.refetch();
  }

  return (
    <>
      <Loaded query={list}>
        {(items) =>
          items.length === 0 ? (
            <p className="faint">{none}</p>
          ) : (
            <ul className="holdings">
              {items.map((token) => (
                <li key={token.id}>
                  <div>
                    <strong>{token.name}</strong>
                    <p className="faint">
                      {token.usedAt ? t('tokens.used', { at: formatUse(token.usedAt) }) : t('tokens.unused')}
                      {` · ${t('tokens.created', { at: format(token.createdAt) })}`}
                      {token.expiresAt && ` · ${t('tokens.expires', { at: format(token.expiresAt) })}`}
                    </p>
                  </div>
                  {token.readOnly && <Badge>{t('readOnly')}</Badge>}
                  {token.kind === 'admin' && <Badge tone="warn">{t('tokens.kinds.admin')}</Badge>}
                  <Button size="small" onClick={() => setRevoking(token)}>
                    {t('tokens.revoke')}
                  </Button>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      {revoking && (
        <FormDialog
          title={t('tokens.revoke')}
          description={t('tokens.revokeQuestion', { name: revoking.name })}
          submitText={t('tokens.revoke')}
          danger
          submit={() => revoke(revoking.id)}
          onClose={() => setRevoking(undefined)}
        />
      )}
    </>
  );
}

function NewToken({
  create,
  onClose,
}: {
  create: (body: Schemas['TokenRequest']) => Promise<void>;
  onClose: () => void;
}) {
  const t = useOutsideText();
  const required = useRequired();
  const isAdmin = useHasRole('admin');
  const kinds = (['assistant', 'admin'] as const).map((value) => ({ value, label: t(`tokens.kinds.${value}`) }));
  const lifetimes = [30, 90, 365, 0].map((count) => ({
    value: count,
    label: count ? t('tokens.days', { count }) : t('tokens.never'),
  }));
  return (
    <FormDialog
      title={t('tokens.create')}
      submitText={t('tokens.create')}
      initial={{ kind: 'assistant', expiresInDays: 90 }}
      submit={create}
      onClose={onClose}
    >
      <Form.Item name="name" label={t('tokens.name')} extra={t('tokens.nameHint')} rules={required}>
        <Input autoComplete="off" />
      </Form.Item>
      {isAdmin && (
        <Form.Item name="kind" label={t('tokens.kind')} extra={t('tokens.adminHint')}>
          <Radio.Group options={kinds} />
        </Form.Item>
      )}
      <Form.Item name="readOnly" valuePropName="checked">
        <Checkbox>{t('readOnlyChoice')}</Checkbox>
      </Form.Item>
      <Form.Item name="expiresInDays" label={t('tokens.lifetime')}>
        <Select options={lifetimes} />
      </Form.Item>
    </FormDialog>
  );
}
