import { Button } from 'antd';
import { Plus, Signature } from 'lucide-react';
import { useState } from 'react';
import { useLocation, useNavigate } from 'react-router';
import { api } from '../api/client';
import { queryClient, usePages } from '../api/queries';
import { ItemView } from '../proposal/ItemView';
import { useAccount } from '../session/account';
import { FormDialog } from '../ui/FormDialog';
import { Badge, Note, type Tone } from '../ui/Note';
import { Page, Section } from '../ui/Page';
import { Empty, Loaded, More } from '../ui/states';
import { useTimeFormat } from '../ui/time';
import { Fields } from '../ui/Value';
import { type Example, type Rule, rulesKey } from './queries';
import { SignRule } from './SignRule';
import { useRuleText } from './text';
import '../proposal/proposal.css';
import './rule.css';

const tones: Record<Rule['state'], Tone> = {
  active: 'good',
  paused: 'warn',
  outdated: 'warn',
  expired: 'neutral',
  revoked: 'neutral',
};

export default function Rules() {
  const t = useRuleText();
  const allowed = useAccount().adoption === 'rules';
  const example = useLocation().state as Example | null;
  const navigate = useNavigate();
  const [signing, setSigning] = useState(!!example);
  const list = usePages(rulesKey, (cursor) => api.get('/rules', { params: { query: { cursor } } }));

  function close() {
    setSigning(false);
    void navigate('.', { replace: true }); // forgets the example
  }

  return (
    <Page
      title={t('title')}
      description={t('description')}
      actions={
        <Button type="primary" icon={<Plus />} disabled={!allowed} onClick={() => setSigning(true)}>
          {t('sign.open')}
        </Button>
      }
    >
      {!allowed && <Note>{t('notAllowed')}</Note>}
      <Loaded query={list}>
        {(rules) =>
          rules.length === 0 ? (
            <Empty icon={Signature} title={t('none')}>
              {t('noneHint')}
            </Empty>
          ) : (
            rules.map((rule) => <RuleView key={rule.id} rule={rule} />)
          )
        }
      </Loaded>
      <More query={list} />
      {signing && <SignRule example={example ?? undefined} onClose={close} />}
    </Page>
  );
}

function RuleView({ rule }: { rule: Rule }) {
  const t = useRuleText();
  const format = useTimeFormat();
  const [revoking, setRevoking] = useState(false);
  const [open, setOpen] = useState(false);
  const { id, state, names, used } = rule;
  const inForce = state !== 'expired' && state !== 'revoked';
  const allows = (field: string) =>
    (rule.conditions ?? [])
      .filter((condition) => condition.field === field)
      .map(({ operator, values, labels }) => t(`holds.${operator}`, { values: (labels ?? values).join(t('or')) }))
      .join(t('and')) || t('operator.any');

  async function revoke() {
    await api.delete('/rules/{id}', { params: { path: { id } } });
    await queryClient.invalidateQueries({ queryKey: rulesKey });
  }

  return (
    <Section
      title={rule.title}
      description={rule.connection}
      actions={
        <>
          <Badge tone={tones[state]}>{t(`state.${state}`)}</Badge>
          {inForce && (
            <Button size="small" onClick={() => setRevoking(true)}>
              {t('revoke')}
            </Button>
          )}
        </>
      }
    >
      {(state === 'paused' || state === 'outdated') && <Note tone="warn">{t(`why.${state}`)}</Note>}
      <Fields fields={rule.fields.map((field) => ({ label: names[field] ?? field, value: allows(field) }))} />
      <p className="faint">
        {[
          inForce && t('today', { used: rule.usedToday, cap: rule.dailyCap }),
          t('signed', { at: format(rule.signedAt) }),
          rule.revokedAt ? t('revoked', { at: format(rule.revokedAt) }) : t('until', { at: format(rule.expiresAt) }),
          !!rule.clients?.length && t('alsoFor', { clients: rule.clients.map((client) => names[client]).join(', ') }),
        ]
          .filter(Boolean)
          .join(' · ')}
      </p>
      {used > 0 && (
        <details className="item-fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>{t('applied', { count: used })}</summary>
          {open && <RuledItems id={id} />}
        </details>
      )}
      {revoking && (
        <FormDialog
          danger
          title={t('revoke')}
          description={t('revokeQuestion')}
          submitText={t('revoke')}
          submit={revoke}
          onClose={() => setRevoking(false)}
        />
      )}
    </Section>
  );
}

function RuledItems({ id }: { id: string }) {
  const list = usePages([...rulesKey, id], (cursor) =>
    api.get('/rules/{id}/items', { params: { path: { id }, query: { cursor, limit: 20 } } }),
  );
  return (
    <div className="proposal ruled">
      <Loaded query={list}>
        {(items) =>
          items.map((item) => (
            <ItemView key={item.id} item={item}>
              {null}
            </ItemView>
          ))
        }
      </Loaded>
      <More query={list} />
    </div>
  );
}
