import { Button } from 'antd';
import { FileUp, Plus } from 'lucide-react';
import { useState } from 'react';
import { useAccount } from '../../session/account';
import { Initial } from '../../shell/Brand';
import { Badge } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { useRoleNames } from '../../ui/roles';
import { Loaded, More } from '../../ui/states';
import { NoMatch, SearchBox, useFilters } from '../kit/filters';
import { type Column, Listing } from '../kit/Listing';
import { useConsoleText } from '../text';
import { ImportMembers } from './ImportMembers';
import { MemberEditor } from './MemberEditor';
import { PasswordLink, usePasswordLink } from './PasswordLink';
import { type Member, useMembers } from './queries';
import { useMemberText } from './text';

export function Members() {
  const t = useMemberText();
  const shared = useConsoleText();
  const roleNames = useRoleNames();
  const me = useAccount().member;
  const { filters, setFilters, clear } = useFilters(['q']);
  const members = useMembers(filters.q);
  const [editing, setEditing] = useState<Member | 'new'>();
  const [importing, setImporting] = useState(false);
  const link = usePasswordLink();

  const columns: Column<Member>[] = [
    {
      title: t('member'),
      fit: 'main',
      cell: (member) => (
        <div className="person">
          <Initial name={member.name} />
          <div>
            <button className="bare row-link" onClick={() => setEditing(member)}>
              {member.name}
            </button>{' '}
            {member.id === me.id && <Badge>{t('you')}</Badge>}
            <p className="faint">{member.login}</p>
          </div>
        </div>
      ),
    },
    { title: shared('roles'), cell: (member) => roleNames(member.roles) },
    {
      title: t('identities'),
      fit: 'minor',
      cell: (member) => (
        <div className="row">
          {Object.entries(member.identities).map(([connection, identity]) => (
            <code key={connection} className="chip">
              <span>{connection}</span> {identity}
            </code>
          ))}
        </div>
      ),
    },
    {
      title: t('status'),
      fit: 'tight',
      cell: ({ disabled, hasPassword, links, test }) => (
        <Badge tone={disabled ? 'neutral' : test ? 'info' : hasPassword || links ? 'good' : 'warn'}>
          {t(disabled ? 'disabled' : test ? 'test' : hasPassword || links ? 'active' : 'noPassword')}
        </Badge>
      ),
    },
  ];

  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        <>
          <Button icon={<FileUp />} onClick={() => setImporting(true)}>
            {t('import.title')}
          </Button>
          <Button type="primary" icon={<Plus />} onClick={() => setEditing('new')}>
            {t('add')}
          </Button>
        </>
      }
    >
      <div className="filters">
        <SearchBox label={t('search')} value={filters.q} onChange={(q) => setFilters({ q })} />
      </div>
      <Loaded query={members}>
        {(rows) =>
          rows.length === 0 ? (
            <NoMatch onClear={clear} />
          ) : (
            <Listing label={t('title')} rows={rows} keyOf={({ id }) => id} columns={columns} />
          )
        }
      </Loaded>
      <More query={members} />
      {editing && (
        <MemberEditor
          member={editing === 'new' ? undefined : editing}
          onNeedsLink={link.mutate}
          onClose={() => setEditing(undefined)}
        />
      )}
      {importing && <ImportMembers onClose={() => setImporting(false)} />}
      <PasswordLink link={link} />
    </Page>
  );
}
