import { Button, Checkbox, Form, Input, Select, type SelectProps } from 'antd';
import { KeyRound } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { useAccount } from '../../session/account';
import { FormDialog } from '../../ui/FormDialog';
import { Note } from '../../ui/Note';
import { useChange } from '../kit/change';
import { FormPanel } from '../kit/Panel';
import { Group, RolesSelect, useRules } from '../kit/fields';
import { useConsoleText } from '../text';
import { Erasure } from './Erasure';
import { Identities } from './Identities';
import { type Member, useMembers } from './queries';
import { useMemberText } from './text';

type Values = Omit<Schemas['NewMember'], 'identities' | 'disabled'> & { disabled?: boolean };

interface Props {
  member?: Member;
  onNeedsLink: (member: Member) => void;
  onClose: () => void;
}

export function MemberEditor({ member, onNeedsLink, onClose }: Props) {
  const t = useMemberText();
  const shared = useConsoleText();
  const rules = useRules();
  const isMe = useAccount().member.id === member?.id;
  const [form] = Form.useForm<Values>();
  const [identities, setIdentities] = useState(member?.identities ?? {});

  function handOver(to?: Member) {
    onClose();
    if (to) onNeedsLink(to);
  }
  const save = useChange(
    ({ login, name, roles, manager, email, test, disabled = false }: Values) => {
      const profile = { name, roles, manager, email, identities, disabled };
      return member
        ? api.put('/admin/members/{id}', { params: { path: { id: member.id } }, body: profile })
        : api.post('/admin/members', { body: { login, test, ...profile } });
    },
    (saved) => handOver(member || saved.test ? undefined : saved),
  );

  const disabling = Form.useWatch('disabled', form) && !member?.disabled;
  const newIdentity =
    member && Object.entries(identities).some(([key, value]) => value.trim() !== (member.identities[key] ?? ''));
  const ends = member && !member.test && (newIdentity || disabling);
  return (
    <FormPanel
      title={member?.name ?? t('add')}
      form={form}
      initial={member ?? { roles: ['member'] }}
      save={save}
      saveLabel={ends && !isMe ? t('saveAndEnd') : undefined}
      onClose={onClose}
      warning={
        ends && (
          <Note tone="warn">
            {t('ends', { name: member.name })} {newIdentity && t(isMe ? 'ownIdentity' : 'told')}
          </Note>
        )
      }
      otherActions={
        // A reset of one's own would end this sign-in before the link could be shown.
        member && !isMe && !member.test && <Reset member={member} onConfirm={() => handOver(member)} />
      }
    >
      <Form.Item name="name" label={t('name')} rules={rules.required}>
        <Input autoFocus={!member} />
      </Form.Item>
      <Form.Item name="login" label={t('login')} extra={t('loginHint')} rules={rules.required}>
        <Input disabled={!!member} autoCapitalize="none" />
      </Form.Item>
      <Form.Item name="email" label={t('email')}>
        <Input inputMode="email" autoCapitalize="none" />
      </Form.Item>
      <Form.Item name="roles" label={shared('roles')} extra={t('rolesHint')} rules={[{ required: true }]}>
        <RolesSelect placeholder="" />
      </Form.Item>
      <Form.Item name="manager" label={t('manager')} extra={t('managerHint')}>
        <ManagerSelect own={member?.login} />
      </Form.Item>
      {(!member || member.test) && (
        <Form.Item name="test" valuePropName="checked" extra={t('testHint')}>
          <Checkbox disabled={!!member}>{t('test')}</Checkbox>
        </Form.Item>
      )}
      <Group title={t('identities')} hint={t('identitiesHint')}>
        <Identities value={identities} onChange={setIdentities} />
      </Group>
      {member && !isMe && (
        <Group title={t('status')}>
          <Form.Item name="disabled" valuePropName="checked" extra={t('disableHint')}>
            <Checkbox>{t('disable')}</Checkbox>
          </Form.Item>
        </Group>
      )}
      {member && <Erasure member={member} />}
    </FormPanel>
  );
}

function ManagerSelect({ own, ...select }: SelectProps<string> & { own?: string }) {
  const [search, setSearch] = useState('');
  const others = useMembers(search).data?.filter(({ login }) => login !== own);
  return (
    <Select
      allowClear
      showSearch={{ filterOption: false, onSearch: setSearch }}
      options={others?.map(({ login, name }) => ({ value: login, label: `${name} (${login})` }))}
      {...select}
    />
  );
}

function Reset({ member, onConfirm }: { member: Member; onConfirm: () => void }) {
  const t = useMemberText();
  const [asking, setAsking] = useState(false);
  const action = t(member.hasPassword ? 'reset.action' : 'reset.again');
  return (
    <>
      <Button icon={<KeyRound />} onClick={() => setAsking(true)}>
        {action}
      </Button>
      {asking && (
        <FormDialog
          danger
          title={t('reset.title', { name: member.name })}
          description={t('reset.effect')}
          submitText={action}
          submit={() => Promise.resolve()}
          onDone={onConfirm}
          onClose={() => setAsking(false)}
        >
          <Note tone="warn">
            {t('ends', { name: member.name })} {member.hasPassword && t('told')}
          </Note>
        </FormDialog>
      )}
    </>
  );
}
