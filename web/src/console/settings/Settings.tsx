import { useQuery } from '@tanstack/react-query';
import { App, Button, Checkbox, Form, InputNumber, Select, Switch } from 'antd';
import { OctagonX } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { Page, Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { useChange } from '../kit/change';
import { Choices, Labelled } from '../kit/fields';
import { WebSearch } from '../knowledge/WebSearch';
import { Export } from './Export';
import { Lowered } from './Lowered';
import { Retention } from './Retention';
import { useSettingsText } from './text';
import { TwoPerson } from './TwoPerson';
import './settings.css';

type Values = Schemas['Settings'];
type Changes = Partial<Omit<Values, 'limits'>> & { limits?: Partial<Values['limits']> };

const levels = ['read', 'draft', 'confirm', 'rules'] as const;

/** The least that each limit can be. */
const minimums: Record<keyof Values['limits'], number> = {
  callsPerMinute: 0,
  tokensPerDay: 0,
  organisationTokensPerDay: 0,
  pendingItems: 1,
  pendingHours: 1,
  inputBytes: 1,
  messageCharacters: 1,
  stepsPerTurn: 1,
  turnsPerConversation: 1,
};

const changed = (settings: Values, changes: Changes): Values => ({
  ...settings,
  ...changes,
  limits: { ...settings.limits, ...changes.limits },
});

// The route replaces everything, so a page left open must not put back what another administrator has changed since.
const saveChanges = async (changes: Changes) =>
  api.put('/admin/settings', { body: changed(await api.get('/admin/settings'), changes) });

export function Settings() {
  const t = useSettingsText();
  const query = useQuery({ queryKey: ['admin', 'settings'], queryFn: () => api.get('/admin/settings') });
  return (
    <Page title={t('title')} description={t('description')}>
      <Loaded query={query}>
        {(settings) => (
          <>
            <StopSwitch stopped={settings.writesStopped} />
            <SettingsForm saved={settings} />
            <TwoPerson saved={settings} change={saveChanges} />
            <WebSearch />
            <Export />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function StopSwitch({ stopped }: { stopped: boolean }) {
  const t = useSettingsText();
  const save = useChange(saveChanges);
  return (
    <>
      <section className="stop sheet" data-on={stopped}>
        <OctagonX />
        <div>
          <h2>{t(stopped ? 'stop.on' : 'stop.label')}</h2>
          <p>{t(stopped ? 'stop.onHint' : 'stop.offHint')}</p>
        </div>
        <Switch
          aria-label={t('stop.label')}
          checked={stopped}
          onChange={(writesStopped) => save.mutate({ writesStopped })}
        />
      </section>
      <Problem error={save.error} />
    </>
  );
}

function SettingsForm({ saved }: { saved: Values }) {
  const t = useSettingsText();
  const common = useCommonText();
  const { message } = App.useApp();
  const [changes, setChanges] = useState<Changes>({});
  const save = useChange(saveChanges, () => {
    setChanges({});
    void message.success(common('saved'));
  });
  const { adoption, lowered, components, timeZone, limits } = changed(saved, changes);
  const zones = new Set(['UTC', ...Intl.supportedValuesOf('timeZone')]);
  return (
    <Form className="sections" onFinish={() => save.mutate(changes)}>
      <Section title={t('adoption.title')} description={t('adoption.description')}>
        <Choices
          label={t('adoption.title')}
          options={levels.map((value) => ({ value, title: t(`adoption.${value}`), hint: t(`adoption.${value}Hint`) }))}
          value={adoption}
          onChange={(adoption) => setChanges({ ...changes, adoption })}
        />
        <Lowered value={lowered ?? []} onChange={(lowered) => setChanges({ ...changes, lowered })} />
      </Section>
      <Section title={t('components.title')} description={t('components.description')}>
        <Checkbox
          checked={components}
          onChange={({ target }) => setChanges({ ...changes, components: target.checked })}
        >
          {t('components.allow')}
        </Checkbox>
      </Section>
      <Section title={t('zone.title')} description={t('zone.description')}>
        <Select
          aria-label={t('zone.title')}
          showSearch={{ optionFilterProp: 'label' }}
          options={[
            { value: '', label: t('zone.machine') },
            ...[...zones].map((value) => ({ value, label: value.replaceAll('_', ' ') })),
          ]}
          value={timeZone}
          onChange={(timeZone) => setChanges({ ...changes, timeZone })}
        />
      </Section>
      <Section title={t('limits.title')} description={t('limits.description')}>
        <div className="pair">
          {(Object.keys(minimums) as (keyof typeof minimums)[]).map((name) => (
            <Labelled key={name} label={t(`limits.${name}`)} hint={minimums[name] === 0 && t('limits.off')}>
              <InputNumber
                min={minimums[name]}
                precision={0}
                controls={false}
                value={limits[name]}
                onChange={(value) =>
                  setChanges({ ...changes, limits: { ...changes.limits, [name]: value ?? saved.limits[name] } })
                }
              />
            </Labelled>
          ))}
        </div>
      </Section>
      <Retention
        saved={saved.retention}
        value={changes.retention}
        onChange={(retention) => setChanges({ ...changes, retention })}
      />
      {Object.keys(changes).length > 0 && (
        <div className="action-bar">
          <Problem error={save.error} />
          <Button className="pushed" onClick={() => setChanges({})}>
            {common('cancel')}
          </Button>
          <Button type="primary" htmlType="submit" loading={save.isPending}>
            {common('save')}
          </Button>
        </div>
      )}
    </Form>
  );
}
