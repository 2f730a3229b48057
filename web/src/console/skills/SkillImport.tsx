import { useMutation } from '@tanstack/react-query';
import { Button, Select } from 'antd';
import { FileUp, FolderUp } from 'lucide-react';
import { type ChangeEvent, useState } from 'react';
import { useNavigate } from 'react-router';
import { api, ApiError, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { Loading } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { useAgents } from '../agents/queries';
import { ExtensionReport, isExtension } from '../extensions/ExtensionReport';
import { Labelled } from '../kit/fields';
import { Panel } from '../kit/Panel';
import { useConsentedChange } from './consent';
import { FileProblems } from './FileProblems';
import { skillAddress } from './queries';
import { useSkillText } from './text';
import '../import/import.css';

/** The server's limits, which spare the browser from encoding a folder that was chosen by mistake. */
const maxSkillBytes = 64 * 2 ** 20;
const maxExtensionBytes = 100 * 2 ** 20;

const pathOf = (file: File) => file.webkitRelativePath || file.name;

const toUpload = (file: File) =>
  new Promise<Schemas['Upload']>((resolve, reject) => {
    const reader = new FileReader();
    reader.onerror = () => reject(reader.error ?? new Error(file.name));
    reader.onload = () =>
      resolve({
        path: pathOf(file),
        content: (reader.result as string).split(',').pop() ?? '',
      });
    reader.readAsDataURL(file);
  });

export function SkillImport({ onClose }: { onClose: () => void }) {
  const t = useSkillText();
  const common = useCommonText();
  const navigate = useNavigate();
  const agents = useAgents().data?.items ?? [];
  const [agent, setAgent] = useState<string>();
  const check = useMutation({
    async mutationFn(chosen: File[]) {
      const extension = isExtension(chosen.map(pathOf));
      const maxBytes = extension ? maxExtensionBytes : maxSkillBytes;
      if (chosen.reduce((sum, { size }) => sum + size, 0) > maxBytes) throw new ApiError('too_large');
      const files = await Promise.all(chosen.map(toUpload));
      const params = { query: { open: true } }; // a dry run opens nothing
      const request = { params, body: { files, dryRun: true } };
      return extension
        ? { files, packaged: await api.post('/admin/extension-imports', request) }
        : { files, report: await api.post('/admin/skill-imports', request) };
    },
  });
  const { files = [], report, packaged } = check.data ?? {};
  const importable = !!(report?.skill ?? packaged?.extension);
  const save = useConsentedChange(
    async (query) => {
      const request = { params: { query }, body: { files, agent } };
      if (!packaged) return skillAddress((await api.post('/admin/skill-imports', request)).skill?.code ?? '');
      const { operations = [], skills = [] } = (await api.post('/admin/extension-imports', request)).extension ?? {};
      const waiting = operations.find(({ status }) => status === 'pending');
      return waiting ? `/console/capabilities?connection=${waiting.connection}` : skillAddress(skills[0] ?? '');
    },
    (address) => navigate(address),
  );

  function choose({ target }: ChangeEvent<HTMLInputElement>) {
    if (target.files?.length) check.mutate([...target.files]);
    target.value = ''; // so that the same file can be chosen again
  }

  const footer = (
    <>
      <Problem error={save.error} />
      <div className="row">
        <Button className="pushed" onClick={onClose}>
          {common('cancel')}
        </Button>
        <Button type="primary" disabled={!importable} loading={save.isPending} onClick={save.run}>
          {t(report?.replaces ? 'import.replace' : 'import.open')}
        </Button>
      </div>
      {save.dialog}
    </>
  );
  return (
    <Panel title={t('import.title')} onClose={onClose} footer={footer}>
      <div className="sections">
        <p>{t('import.intro')}</p>
        <div className="pair skill-drops">
          <label className="drop">
            <FileUp />
            {t('import.file')}
            <input type="file" accept=".md,.zip,.skill,.amble-extension" onChange={choose} />
          </label>
          <label className="drop">
            <FolderUp />
            {t('import.folder')}
            <input type="file" ref={(input) => input?.setAttribute('webkitdirectory', '')} onChange={choose} />
          </label>
        </div>
        <Problem error={check.error} />
        {check.isPending && <Loading />}
        {report && <Report {...report} />}
        {packaged && <ExtensionReport {...packaged} />}
        {importable && agents.length > 0 && (
          <Labelled label={t('import.agent')} hint={t('import.agentHint')}>
            <Select
              allowClear
              showSearch={{ optionFilterProp: ['label', 'value'] }}
              placeholder={t('import.noAgent')}
              options={agents.map(({ code, name }) => ({ value: code, label: name }))}
              value={agent}
              onChange={setAgent}
            />
          </Labelled>
        )}
      </div>
    </Panel>
  );
}

function Report({ skill, replaces, scripts, problems }: Schemas['SkillImportReport']) {
  const t = useSkillText();
  return (
    <div className="stack" role="status">
      {skill && (
        <section className="tile sheet">
          <header>
            <h2>{skill.name}</h2>
            <code className="chip">{skill.code}</code>
          </header>
          <p>{skill.description}</p>
          <p className="faint">
            {t('capabilities.count', { count: skill.capabilities?.length ?? 0 })} ·{' '}
            {t('files.count', { count: skill.files?.length ?? 0 })}
          </p>
        </section>
      )}
      {replaces && <Note tone="info">{t('import.replaces')}</Note>}
      {!!skill?.missing.length && <Note tone="warn">{t('unusable', { codes: skill.missing.join(', ') })}</Note>}
      {scripts && <Note tone="seal">{t('import.scripts', { count: scripts.length })}</Note>}
      <FileProblems problems={problems.filter(({ file }) => !scripts?.some((script) => file.endsWith(script)))} />
    </div>
  );
}
