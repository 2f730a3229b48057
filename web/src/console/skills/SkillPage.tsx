import { App, Button, Checkbox, Input } from 'antd';
import { Download } from 'lucide-react';
import { useState } from 'react';
import { Link, useNavigate, useParams } from 'react-router';
import { api, apiUrl } from '../../api/client';
import { Page, Section } from '../../ui/Page';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { agentAddress, useAgents } from '../agents/queries';
import { FlowSection } from '../flows/FlowSection';
import { Labelled, TextField } from '../kit/fields';
import { Remove } from '../kit/Remove';
import { settled } from '../review/LeavingGuard';
import { FilesEditor } from '../templates/FilesEditor';
import { useConsoleText } from '../text';
import { CapabilityPicker } from './CapabilityPicker';
import { useConsentedChange } from './consent';
import { EditorPage, SaveBar } from './EditorPage';
import { FileProblems } from './FileProblems';
import { History } from './History';
import { codeFrom, type Skill, skillAddress, type SkillDetail, type SkillProps, useSkill } from './queries';
import { UsableBadge } from './Skills';
import { useSkillText } from './text';

const list = '/console/skills';

export function SkillPage() {
  const { code } = useParams();
  return (
    <EditorPage back={useSkillText()('back')} to={list}>
      {code === undefined ? <Editing /> : <Stored key={code} code={code} />}
    </EditorPage>
  );
}

function Stored({ code }: { code: string }) {
  return <Loaded query={useSkill(code)}>{(stored) => <Editing stored={stored} />}</Loaded>;
}

function Editing({ stored }: { stored?: SkillDetail }) {
  const t = useSkillText();
  const common = useCommonText();
  const navigate = useNavigate();
  const { message } = App.useApp();
  const [changes, setChanges] = useState<Partial<Skill>>();
  const { missing, agents, forms, formProblems, ...saved } = stored ?? {
    name: '',
    code: codeFrom(changes?.name ?? ''),
  };
  const skill: Skill = { ...saved, ...changes };
  const editing: SkillProps = { skill, onChange: (more) => setChanges({ ...changes, ...more }) };
  const code = skill.code.trim();
  const save = useConsentedChange(
    (query) =>
      stored
        ? api.put('/admin/skills/{code}', { params: { path: { code }, query }, body: skill })
        : api.post('/admin/skills', { params: { query }, body: { ...skill, code } }),
    () => {
      void message.success(common('saved'));
      if (stored) setChanges(undefined);
      else void navigate(skillAddress(code), { ...settled, replace: true });
    },
  );
  return (
    <Page
      wide
      title={stored?.name ?? t('add')}
      description={missing && <Standing disabled={stored?.disabled} missing={missing} agents={agents} />}
      actions={stored && <Actions skill={stored} />}
    >
      <div className="review-columns">
        <div className="sections">
          <AboutSection {...editing} isNew={!stored} />
          <Section title={t('capabilities.title')} description={t('capabilities.description')}>
            <CapabilityPicker
              codes={skill.capabilities ?? []}
              onChange={(capabilities) => editing.onChange({ capabilities })}
            />
          </Section>
        </div>
        <div className="sections">
          <Section title={t('prompt.title')} description={t('prompt.description')}>
            <Input.TextArea
              aria-label={t('prompt.title')}
              autoSize={{ minRows: 10, maxRows: 28 }}
              placeholder={t('prompt.example')}
              value={skill.prompt}
              onChange={({ target }) => editing.onChange({ prompt: target.value })}
            />
          </Section>
          <FormsSection ids={forms} problems={formProblems} />
          <FlowSection text={skill.flow} onChange={(flow) => editing.onChange({ flow })} />
          {stored && <History code={code} onRestored={() => setChanges(undefined)} />}
        </div>
      </div>
      <FilesEditor {...editing} />
      <SaveBar save={save} changed={!!changes} named={!!code && !!skill.name.trim()} />
    </Page>
  );
}

function Standing({ disabled, missing, agents = [] }: { disabled?: boolean; missing: string[]; agents?: string[] }) {
  const t = useSkillText();
  const having = useAgents().data?.items.filter(({ code }) => agents.includes(code));
  return (
    <span className="row">
      <UsableBadge disabled={disabled} missing={missing} />
      <span className="faint">{t(agents.length > 0 ? 'inAgents' : 'inNoAgent')}</span>
      {having?.map(({ code, name }) => (
        <Link key={code} to={agentAddress(code)}>
          {name}
        </Link>
      ))}
    </span>
  );
}

function Actions({ skill: { code, name, flow, prompt } }: { skill: SkillDetail }) {
  const t = useSkillText();
  const navigate = useNavigate();
  // A SKILL.md by itself would lose the steps, or the templates that it refers to.
  const formats =
    flow || /amble-(form|ui)-ref/.test(prompt ?? '') ? (['zip'] as const) : (['markdown', 'zip'] as const);
  return (
    <>
      {formats.map((format) => (
        <Button
          key={format}
          icon={<Download />}
          href={`${apiUrl}/admin/skills/${encodeURIComponent(code)}/${format}`}
          download
        >
          {t(`export.${format}`)}
        </Button>
      ))}
      <Remove
        title={t('remove.title', { name })}
        effect={t('remove.effect')}
        remove={() => api.delete('/admin/skills/{code}', { params: { path: { code } } })}
        onDone={() => navigate(list, settled)}
      />
    </>
  );
}

function AboutSection({ skill, onChange, isNew }: SkillProps & { isNew: boolean }) {
  const t = useSkillText();
  const shared = useConsoleText();
  return (
    <Section title={t('about.title')}>
      <TextField label={shared('name')} value={skill.name} onChange={(name) => onChange({ name })} />
      <Labelled label={t('about.when')} hint={t('about.whenHint')}>
        <Input.TextArea
          autoSize={{ minRows: 2, maxRows: 8 }}
          value={skill.description}
          onChange={({ target }) => onChange({ description: target.value })}
        />
      </Labelled>
      <div className="pair">
        <Labelled label={shared('code')} hint={t('about.codeHint')}>
          <Input disabled={!isNew} value={skill.code} onChange={({ target }) => onChange({ code: target.value })} />
        </Labelled>
        <TextField
          label={t('about.version')}
          hint={t('about.versionHint')}
          value={skill.version}
          onChange={(version) => onChange({ version })}
        />
      </div>
      <Checkbox checked={skill.disabled} onChange={({ target }) => onChange({ disabled: target.checked })}>
        {t('about.disable')}
      </Checkbox>
    </Section>
  );
}

function FormsSection({ ids = [], problems = [] }: { ids?: string[]; problems?: SkillDetail['formProblems'] }) {
  const t = useSkillText();
  if (ids.length === 0) return null;
  return (
    <Section title={t('forms.title')} description={t('forms.description')}>
      <p className="row">
        {ids.map((id) => (
          <code key={id} className="chip">
            {id}
          </code>
        ))}
      </p>
      <FileProblems problems={problems} />
    </Section>
  );
}
