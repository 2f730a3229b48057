import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Button, Form, Input, Select } from 'antd';
import { Plus, Trash2 } from 'lucide-react';
import { useRef, useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { valueOf } from '../../field/model';
import { useLanguage } from '../../i18n';
import { FormDialog } from '../../ui/FormDialog';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import type { Skill, SkillProps } from '../skills/queries';
import { CodeArea } from './CodeArea';
import { Previews } from './Previews';
import { starters } from './starters';
import { useTemplateText } from './text';
import './templates.css';

const main = 'SKILL.md';
const typingPause = 250;
const maxEditableBytes = 512 << 10;

function usePreview({ prompt, files, texts, capabilities, extension }: Skill) {
  const locale = useLanguage();
  const body = { code: '', name: '', prompt, files, texts, capabilities, extension };
  return useQuery({
    queryKey: ['admin', 'template-preview', locale, body],
    async queryFn({ signal }) {
      await new Promise((resume) => setTimeout(resume, typingPause));
      signal.throwIfAborted();
      return api.post('/admin/template-previews', { params: { query: { locale } }, body });
    },
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

/** Edits a skill's files, and shows its forms and UI templates as they then stand. */
export function FilesEditor({ skill, onChange }: SkillProps) {
  const t = useTemplateText();
  const { files = [], texts = {}, prompt = '' } = skill;
  const paths = [...new Set([...files.map(({ path }) => path), ...Object.keys(texts)])];
  const [chosen, setChosen] = useState<string>();
  const [adding, setAdding] = useState(false);
  const area = useRef<HTMLDivElement>(null);
  const path =
    [chosen, paths.find((name) => prompt.includes(`path: ${name}`)), paths[0]].find(
      (name) => name === main || paths.includes(name ?? ''),
    ) ?? main;
  const file = files.find((file) => file.path === path);
  const typed = path === main ? prompt : valueOf(texts, path);
  const editable = typed !== undefined || (!!file?.text && file.size <= maxEditableBytes);
  const stored = useQuery({
    queryKey: ['skill-file', file?.digest],
    queryFn: () => api.get('/admin/skill-files/{digest}', { params: { path: { digest: file?.digest ?? '' } } }),
    enabled: editable && typed === undefined,
    staleTime: Infinity,
  });
  const preview = usePreview(skill);
  const problems = preview.data?.problems ?? [];

  function addTemplate(kind: keyof typeof starters) {
    let id: string = kind;
    for (let number = 2; paths.includes(`forms/${id}.yaml`); number++) id = `${kind}-${number}`;
    const added = `forms/${id}.yaml`;
    const block = `\`\`\`amble-${kind === 'form' ? 'form' : 'ui'}-ref\npath: ${added}\n\`\`\``;
    onChange({ prompt: `${prompt}\n\n${block}`.trim(), texts: { ...texts, [added]: starters[kind](id) } });
    setChosen(added);
  }

  function remove() {
    onChange({
      files: files.filter((other) => other !== file),
      texts: Object.fromEntries(Object.entries(texts).filter(([name]) => name !== path)),
    });
  }

  function goTo({ file, line }: Schemas['FileProblem']) {
    setChosen(file);
    const input = file === path ? area.current?.querySelector('textarea') : undefined;
    if (!input) return;
    const start = input.value.split('\n', Math.max(line - 1, 0)).reduce((offset, { length }) => offset + length + 1, 0);
    input.setSelectionRange(start, start);
    input.focus();
  }

  return (
    <Section
      title={t('title')}
      description={t('description')}
      actions={(['form', 'collection', 'file'] as const).map((kind) => (
        <Button key={kind} icon={<Plus />} onClick={() => (kind === 'file' ? setAdding(true) : addTemplate(kind))}>
          {t(`add.${kind}`)}
        </Button>
      ))}
    >
      {(paths.length > 0 || prompt.includes('amble-')) && (
        <div className="template-columns">
          <div className="stack" ref={area}>
            <div className="template-file">
              <Select
                aria-label={t('file')}
                showSearch
                value={path}
                onChange={setChosen}
                options={[main, ...paths].map((value) => ({ value }))}
              />
              <Button icon={<Trash2 />} aria-label={t('remove', { path })} disabled={path === main} onClick={remove} />
            </div>
            {editable ? (
              <Loaded query={typed === undefined ? stored : { ...stored, data: { text: typed } }}>
                {({ text }) => (
                  <CodeArea
                    key={path}
                    label={path}
                    text={text}
                    marked={problems.filter(({ file }) => file === path).map(({ line }) => line)}
                    onChange={(next) => {
                      setChosen(path);
                      onChange(path === main ? { prompt: next } : { texts: { ...texts, [path]: next } });
                    }}
                  />
                )}
              </Loaded>
            ) : (
              <Note>{t('notText', { size: Math.ceil((file?.size ?? 0) / 1024) })}</Note>
            )}
            <Problem error={preview.error} />
            <ul className="template-problems" aria-label={t('problems')} aria-live="polite">
              {problems.map((problem, index) => (
                <li key={index}>
                  <button type="button" className="bare" onClick={() => goTo(problem)}>
                    <code>
                      {problem.file}
                      {problem.line > 0 && `:${problem.line}`}
                    </code>{' '}
                    <span lang="en">{problem.message}</span>
                  </button>
                </li>
              ))}
            </ul>
          </div>
          <Previews preview={preview.data} />
        </div>
      )}
      {adding && (
        <FormDialog<{ path: string }>
          title={t('add.file')}
          onClose={() => setAdding(false)}
          submit={({ path: name }) => {
            const added = name.trim();
            if (added !== main && !paths.includes(added)) onChange({ texts: { ...texts, [added]: '' } });
            setChosen(added);
            return Promise.resolve();
          }}
        >
          <Form.Item
            name="path"
            label={t('path')}
            rules={[
              {
                required: true,
                pattern: /^(?!(.*\/)?\.\.?(\/|$))[^\s/\\][^/\\]*(\/[^/\\]+)*$/,
                message: t('pathHint'),
              },
            ]}
          >
            <Input placeholder="references/policy.md" />
          </Form.Item>
        </FormDialog>
      )}
    </Section>
  );
}
