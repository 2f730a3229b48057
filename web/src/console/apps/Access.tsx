import { Button } from 'antd';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { useCommonText } from '../../ui/text';
import { useChange } from '../kit/change';
import { Group, Labelled, RolesSelect } from '../kit/fields';
import { useRoleName } from './parts';
import { useAppsText } from './text';

type Grant = Schemas['AppPermission']['grant'];

/** Who may use an app, and which roles hold each of its permission points. */
export function Access({ app: { id, roles, permissions } }: { app: Schemas['AppDetail'] }) {
  const t = useAppsText();
  const common = useCommonText();
  const [edits, setEdits] = useState<Schemas['AppAccess']>();
  const save = useChange(
    (body: Schemas['AppAccess']) => api.patch('/admin/apps/{id}/access', { params: { path: { id } }, body }),
    (_, saved) => setEdits((now) => (now === saved ? undefined : now)),
  );
  function reset(point: string) {
    const others = Object.entries(edits?.grants ?? {}).filter(([other]) => other !== point);
    if (edits) setEdits({ ...edits, grants: Object.fromEntries(others) });
    save.mutate({ reset: [point] });
  }
  return (
    <Section title={t('access.title')} description={t('access.description')}>
      <Labelled label={t('access.roles')}>
        <RolesSelect value={edits?.roles ?? roles} onChange={(roles) => setEdits({ ...edits, roles })} />
      </Labelled>
      {permissions.map((point) => (
        <Point
          key={point.id}
          point={point}
          grant={edits?.grants?.[point.id] ?? point.grant}
          onChange={(grant) => setEdits({ ...edits, grants: { ...edits?.grants, [point.id]: grant } })}
          onReset={() => reset(point.id)}
        />
      ))}
      <Problem error={save.error} />
      <div className="row">
        <span className="faint" role="status">
          {save.isSuccess && !edits && common('saved')}
        </span>
        <Button
          className="pushed"
          type="primary"
          disabled={!edits}
          loading={save.isPending}
          onClick={() => edits && save.mutate(edits)}
        >
          {common('save')}
        </Button>
      </div>
    </Section>
  );
}

interface PointProps {
  point: Schemas['AppPermission'];
  grant: Grant;
  onChange: (grant: Grant) => void;
  onReset: () => void;
}

function Point({ point, grant, onChange, onReset }: PointProps) {
  const t = useAppsText();
  const roleName = useRoleName();
  const holders = (scope: string) => Object.keys(grant).filter((role) => grant[role] === scope);
  const give = (scope: string, roles: string[]) =>
    onChange(
      Object.fromEntries([
        ...Object.entries(grant).filter(([, held]) => held !== scope),
        ...roles.map((role) => [role, scope] as const),
      ]),
    );
  return (
    <Group title={point.label} hint={[point.id, point.description].filter(Boolean).join(' · ')}>
      <div className={point.scoped ? 'pair' : undefined}>
        {(point.scoped ? (['all', 'self'] as const) : (['all'] as const)).map((scope) => (
          <Labelled key={scope} label={t(point.scoped ? `access.${scope}` : 'access.held')}>
            <RolesSelect
              placeholder={t(scope === 'all' ? 'access.nobody' : 'access.none')}
              labelRender={({ value }) => roleName(String(value))}
              value={holders(scope)}
              onChange={(roles) => give(scope, roles)}
            />
          </Labelled>
        ))}
      </div>
      {point.decided && (
        <Button type="link" size="small" className="app-reset" onClick={onReset}>
          {t('access.reset')}
        </Button>
      )}
    </Group>
  );
}
