import { useQuery } from '@tanstack/react-query';
import { Button, Select } from 'antd';
import { Plus, X } from 'lucide-react';
import { api, type Schemas } from '../../api/client';
import { useRoleNames } from '../../ui/roles';
import { connectionOptions, useConnections } from '../connections/queries';
import { Group } from '../kit/fields';
import { useSettingsText } from './text';

type Lowering = Schemas['Lowering'];

const levels = ['read', 'draft', 'confirm'] as const;

/** The roles and connections that stay below the organisation's adoption level. */
export function Lowered({ value, onChange }: { value: Lowering[]; onChange: (value: Lowering[]) => void }) {
  const t = useSettingsText();
  const roleNames = useRoleNames();
  const roles = useQuery({ queryKey: ['admin', 'roles'], queryFn: () => api.get('/admin/roles') }).data ?? [];
  const connections = connectionOptions(useConnections().data?.items ?? []);
  return (
    <Group title={t('lowered.title')} hint={t('lowered.hint')}>
      {value.map((lowering, index) => {
        const change = (changes: Partial<Lowering>) => onChange(value.with(index, { ...lowering, ...changes }));
        return (
          <div key={index} className="lowering">
            <Select
              allowClear
              aria-label={t('lowered.role')}
              placeholder={t('lowered.anyRole')}
              options={roles.map((role) => ({ value: role, label: roleNames([role]) }))}
              value={lowering.role}
              onChange={(role) => change({ role })}
            />
            <Select
              allowClear
              aria-label={t('lowered.connection')}
              placeholder={t('lowered.anyConnection')}
              options={connections}
              value={lowering.connection}
              onChange={(connection) => change({ connection })}
            />
            <Select
              aria-label={t('lowered.level')}
              options={levels.map((level) => ({ value: level, label: t(`adoption.${level}`) }))}
              value={lowering.adoption}
              onChange={(adoption) => change({ adoption })}
            />
            <Button
              type="text"
              icon={<X />}
              aria-label={t('lowered.remove')}
              onClick={() => onChange(value.toSpliced(index, 1))}
            />
          </div>
        );
      })}
      <Button type="text" size="small" icon={<Plus />} onClick={() => onChange([...value, { adoption: 'read' }])}>
        {t('lowered.add')}
      </Button>
    </Group>
  );
}
