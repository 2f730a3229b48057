import { useQuery } from '@tanstack/react-query';
import { App, Button, Input, Select } from 'antd';
import { Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useNavigate, useParams } from 'react-router';
import { api } from '../../api/client';
import { NotFound } from '../../shell/deadEnds';
import { FormDialog } from '../../ui/FormDialog';
import { Note } from '../../ui/Note';
import { Page, Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { Labelled, RolesSelect, TextField } from '../kit/fields';
import { settled } from '../review/LeavingGuard';
import { CapabilityPicker } from '../skills/CapabilityPicker';
import { useConsentedChange } from '../skills/consent';
import { EditorPage, SaveBar } from '../skills/EditorPage';
import { codeFrom, useSkills } from '../skills/queries';
import { useSkillText } from '../skills/text';
import { useConsoleText } from '../text';
import { Describe } from './Describe';
import { type Agent, agentAddress, useAgents } from './queries';
import { useAgentText } from './text';

const list = '/console/agents';

interface AgentProps {
  /** With the changes that are not saved yet. */
  agent: Agent;
  onChange: (changes: Partial<Agent>) => void;
}

export function AgentPage() {
  const { code } = useParams();
  return (
    <EditorPage back={useAgentText()('back')} to={list}>
      <Loaded query={useAgents()}>
        {({ items }) => {
          const stored = items.find((agent) => agent.code === code);
          return code && !stored ? <NotFound /> : <Editing key={code} stored={stored} />;
        }}
      </Loaded>
    </EditorPage>
  );
}

function Editing({ stored }: { stored?: Agent }) {
  const t = useAgentText();
  const common = useCommonText();
  const navigate = useNavigate();
  const { message } = App.useApp();
  const taken = useSkills().data?.items.map(({ code }) => code) ?? [];
  const [changes, setChanges] = useState<Partial<Agent>>();
  const [capabilities, setCapabilities] = useState<string[]>([]);
  const agent: Agent = { name: '', code: codeFrom(changes?.name ?? ''), ...stored, ...changes };
  const editing: AgentProps = { agent, onChange: (more) => setChanges((changes) => ({ ...changes, ...more })) };
  const { name, description } = agent;
  const code = agent.code.trim();
  const save = useConsentedChange(
    (query) => {
      if (stored) return api.put('/admin/agents/{code}', { params: { path: { code }, query }, body: agent });
      const newSkill = { code: freeCode(code, taken), name, description, capabilities };
      const body = { ...agent, code, newSkill: capabilities.length > 0 ? newSkill : undefined };
      return api.post('/admin/agents', { params: { query }, body });
    },
    () => {
      void message.success(common('saved'));
      if (stored) setChanges(undefined);
      else void navigate(agentAddress(code), { ...settled, replace: true });
    },
  );
  return (
    <Page wide title={stored?.name ?? t('add')} actions={stored && <Removal agent={stored} />}>
      {!stored && (
        <Describe
          onDraft={(draft, sentence) => {
            const { skills, prompt } = draft;
            editing.onChange({ name: name || (draft.name ?? ''), description: sentence, skills, prompt });
            setCapabilities(draft.capabilities);
          }}
        />
      )}
      <div className="review-columns">
        <div className="sections">
          <AboutSection {...editing} isNew={!stored} />
          <AccessSection {...editing} more={capabilities} />
        </div>
        <div className="sections">
          <SkillsSection {...editing} />
          {!stored && (
            <Section title={t('more.title')} description={t('more.description')}>
              <CapabilityPicker codes={capabilities} onChange={setCapabilities} />
            </Section>
          )}
          <Section title={t('prompt.title')} description={t('prompt.description')}>
            <Input.TextArea
              aria-label={t('prompt.title')}
              autoSize={{ minRows: 6, maxRows: 24 }}
              value={agent.prompt}
              onChange={({ target }) => editing.onChange({ prompt: target.value })}
            />
          </Section>
        </div>
      </div>
      <SaveBar save={save} changed={!!changes} named={!!code && !!name.trim()} />
    </Page>
  );
}

function freeCode(wanted: string, taken: string[]) {
  let code = wanted;
  for (let n = 2; taken.includes(code); n++) code = `${wanted}-${n}`;
  return code;
}

function AboutSection({ agent, onChange, isNew }: AgentProps & { isNew: boolean }) {
  const t = useAgentText();
  const shared = useConsoleText();
  const { data: models } = useQuery({ queryKey: ['admin', 'models'], queryFn: () => api.get('/admin/models') });
  return (
    <Section title={useSkillText()('about.title')}>
      <div className="pair">
        <TextField label={shared('name')} value={agent.name} onChange={(name) => onChange({ name })} />
        <Labelled label={shared('code')}>
          <Input disabled={!isNew} value={agent.code} onChange={({ target }) => onChange({ code: target.value })} />
        </Labelled>
      </div>
      <TextField
        label={t('about')}
        hint={t('aboutHint')}
        value={agent.description}
        onChange={(description) => onChange({ description })}
      />
      <Labelled label={t('model')} hint={models?.items.length === 0 && t('noModel')}>
        <Select
          allowClear
          placeholder={t('defaultModel')}
          options={models?.items.map(({ code, model }) => ({ value: code, label: `${model} (${code})` }))}
          value={agent.model}
          onChange={(model) => onChange({ model })}
        />
      </Labelled>
    </Section>
  );
}

/** Returns a function that lists an agent's skills. */
function useSkillsOf() {
  const all = useSkills().data?.items ?? [];
  return ({ skills = [] }: Agent) => all.filter(({ code }) => skills.includes(code));
}

function SkillsSection({ agent, onChange }: AgentProps) {
  const t = useAgentText();
  const skills = useSkills();
  const unusable = useSkillsOf()(agent).filter(({ missing }) => missing.length > 0);
  return (
    <Section title={t('skills.title')} description={t('skills.description')}>
      <Select
        className="adder"
        mode="multiple"
        aria-label={t('skills.title')}
        placeholder={t('skills.choose')}
        loading={skills.isPending}
        showSearch={{ optionFilterProp: ['label', 'value', 'title'] }}
        options={skills.data?.items.map(({ code, name, description }) => ({
          value: code,
          label: name,
          title: description,
        }))}
        value={agent.skills}
        onChange={(skills) => onChange({ skills })}
      />
      <Problem error={skills.error} />
      {unusable.map(({ code, name, missing }) => (
        <Note key={code} tone="warn">
          {t('skills.missing', { name, codes: missing.join(', ') })}
        </Note>
      ))}
    </Section>
  );
}

function AccessSection({ agent, onChange, more }: AgentProps & { more: string[] }) {
  const t = useAgentText();
  const shared = useConsoleText();
  const skillsOf = useSkillsOf();
  const capabilitiesOf = (agent: Agent) => skillsOf(agent).flatMap(({ capabilities = [] }) => capabilities);
  const own = new Set([...capabilitiesOf(agent), ...more]);
  const sharing = (useAgents().data?.items ?? []).filter(
    (other) => other.code !== agent.code && !other.roles && capabilitiesOf(other).some((code) => own.has(code)),
  );
  const limited = !!agent.roles?.length;
  return (
    <Section title={t('access.title')}>
      <Labelled label={shared('roles')} hint={t(limited ? 'access.limited' : 'access.open')}>
        <RolesSelect value={agent.roles} onChange={(roles) => onChange({ roles })} />
      </Labelled>
      {limited && sharing.length > 0 && (
        <Note tone="warn">{t('access.shared', { names: sharing.map(({ name }) => name).join(' · ') })}</Note>
      )}
    </Section>
  );
}

function Removal({ agent: { code, name } }: { agent: Agent }) {
  const t = useAgentText();
  const common = useCommonText();
  const navigate = useNavigate();
  const [asking, setAsking] = useState(false);
  const removal = useConsentedChange(
    (query) => api.delete('/admin/agents/{code}', { params: { path: { code }, query } }),
    () => navigate(list, settled),
  );
  return (
    <>
      <Problem error={removal.error} />
      <Button type="text" danger icon={<Trash2 />} loading={removal.isPending} onClick={() => setAsking(true)}>
        {common('remove')}
      </Button>
      {asking && (
        <FormDialog
          danger
          title={t('remove.title', { name })}
          description={t('remove.effect')}
          submitText={common('remove')}
          submit={() => Promise.resolve().then(removal.run)}
          onClose={() => setAsking(false)}
        />
      )}
      {removal.dialog}
    </>
  );
}
