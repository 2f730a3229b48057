import { Button } from 'antd';
import { Bot, Plus } from 'lucide-react';
import { useNavigate } from 'react-router';
import { Badge } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { useRoleNames } from '../../ui/roles';
import { Empty, Loaded } from '../../ui/states';
import { type Column, Listing } from '../kit/Listing';
import { Named } from '../skills/Named';
import { useSkills } from '../skills/queries';
import { useConsoleText } from '../text';
import { type Agent, agentAddress, useAgents } from './queries';
import { useAgentText } from './text';

export function Agents() {
  const t = useAgentText();
  const shared = useConsoleText();
  const navigate = useNavigate();
  const roleNames = useRoleNames();
  const all = useSkills().data?.items ?? [];
  const columns: Column<Agent>[] = [
    {
      title: t('agent'),
      fit: 'main',
      cell: ({ code, name, description }) => <Named to={agentAddress(code)} name={name} description={description} />,
    },
    {
      title: t('skills.title'),
      cell: ({ skills = [] }) => {
        const unusable = all.filter(({ code, missing }) => skills.includes(code) && missing.length > 0).length;
        return (
          <>
            {t('skills.count', { count: skills.length })}{' '}
            {unusable > 0 && <Badge tone="warn">{t('skills.unusable', { number: unusable })}</Badge>}
          </>
        );
      },
    },
    { title: t('model'), fit: 'minor', cell: ({ model }) => model ?? t('defaultModel') },
    { title: shared('roles'), cell: ({ roles = [] }) => roleNames(roles) || shared('everyone') },
  ];
  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        <Button type="primary" icon={<Plus />} onClick={() => void navigate('/console/new-agent')}>
          {t('add')}
        </Button>
      }
    >
      <Loaded query={useAgents()}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={Bot} title={t('none')}>
              {t('noneHint')}
            </Empty>
          ) : (
            <Listing label={t('title')} rows={items} keyOf={({ code }) => code} columns={columns} />
          )
        }
      </Loaded>
    </Page>
  );
}
