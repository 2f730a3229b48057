import { Button } from 'antd';
import { Wrench, FileDown, Plus } from 'lucide-react';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import { Badge } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Empty, Loaded } from '../../ui/states';
import { useAgents } from '../agents/queries';
import { type Column, Listing } from '../kit/Listing';
import { Named } from './Named';
import { type SkillDetail, skillAddress, useSkills } from './queries';
import { SkillImport } from './SkillImport';
import { useSkillText } from './text';
import './skills.css';

export function Skills() {
  const t = useSkillText();
  const navigate = useNavigate();
  const skills = useSkills();
  const names = new Map(useAgents().data?.items.map(({ code, name }) => [code, name]));
  const [importing, setImporting] = useState(false);
  const columns: Column<SkillDetail>[] = [
    {
      title: t('skill'),
      fit: 'main',
      cell: ({ code, name, description }) => <Named to={skillAddress(code)} name={name} description={description} />,
    },
    { title: t('agents'), fit: 'minor', cell: ({ agents }) => agents.map((code) => names.get(code)).join(' · ') },
    {
      title: t('capabilities.title'),
      fit: 'tight',
      cell: ({ capabilities = [] }) => t('capabilities.count', { count: capabilities.length }),
    },
    {
      title: t('state'),
      cell: ({ missing, disabled }) => (
        <>
          <UsableBadge disabled={disabled} missing={missing} />
          {missing.length > 0 && (
            <p>
              <code className="operation">
                {missing.slice(0, 3).join(', ')}
                {missing.length > 3 && ', …'}
              </code>
            </p>
          )}
        </>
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
          <Button icon={<FileDown />} onClick={() => setImporting(true)}>
            {t('import.open')}
          </Button>
          <Button type="primary" icon={<Plus />} onClick={() => void navigate('/console/new-skill')}>
            {t('add')}
          </Button>
        </>
      }
    >
      <Loaded query={skills}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={Wrench} title={t('none')}>
              {t('noneHint')}
            </Empty>
          ) : (
            <Listing label={t('title')} rows={items} keyOf={({ code }) => code} columns={columns} />
          )
        }
      </Loaded>
      {importing && <SkillImport onClose={() => setImporting(false)} />}
    </Page>
  );
}

export function UsableBadge({ missing, disabled }: { missing: string[]; disabled?: boolean }) {
  const t = useSkillText();
  if (disabled) return <Badge>{t('disabled')}</Badge>;
  return missing.length === 0 ? (
    <Badge tone="good">{t('usable')}</Badge>
  ) : (
    <Badge tone="warn">{t('missing', { count: missing.length })}</Badge>
  );
}
