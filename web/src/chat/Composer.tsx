import { useMutation } from '@tanstack/react-query';
import { Button, Input } from 'antd';
import { ArrowUp, Blocks, Sparkles, Square, Workflow } from 'lucide-react';
import { type KeyboardEvent, lazy, Suspense, useEffect, useState } from 'react';
import { Link } from 'react-router';
import { api, ApiError, type Schemas } from '../api/client';
import { isList, isRecord } from '../api/json';
import { FormPicker } from '../businessform/FormPicker';
import { Beside } from '../app/inChat';
import { useFlowText } from '../flow/text';
import { useLanguage } from '../i18n';
import { AttachButton, ChosenFiles } from '../knowledge/Attachments';
import { withFiles } from '../knowledge/files';
import { useAccount, useHasRole } from '../session/account';
import { Problem } from '../ui/Problem';
import { isComposing } from './keys';
import type { Agent } from './queries';
import { useChatText } from './text';
import type { Event } from './transcript';
import './composer.css';

const CapabilityDialog = lazy(() => import('./CapabilityDialog'));

const FlowDialog = lazy(() => import('../flow/FlowDialog'));

type Starter = Schemas['Starter'];

interface Props {
  /** Absent if the member may no longer use it. Capabilities can still be run. */
  agent?: Agent;
  /** Absent before the conversation exists. */
  conversation?: string;
  send: (text: string, files: File[]) => Promise<unknown>;
  call: (capability: string, input: unknown) => Promise<Event>;
  runFlow: Props['call'];
  openForm: (key: string, locale: string) => Promise<unknown>;
  /** Called once something has been added to the conversation, and the composer is done with it. */
  onAdded: () => unknown;
  /** Given while a turn is under way. */
  stop?: () => void;
}

/** Unsent text outlives a reload, a visit to another page and the end of a sign-in. */
function useUnsent(conversation = '') {
  const key = `countersign.unsent.${useAccount().member.id}.${conversation}`;
  const [text, setText] = useState(() => sessionStorage.getItem(key) ?? '');
  useEffect(() => (text ? sessionStorage.setItem(key, text) : sessionStorage.removeItem(key)), [key, text]);
  return [text, setText] as const;
}

/** Whether a starter leaves a required argument for the member to give. */
async function needsForm(code: string, input: unknown) {
  const { risk, inputSchema } = await api.get('/capabilities/{code}', { params: { path: { code } } });
  return (risk === 'read' || risk === 'write') && lacksRequired(inputSchema, input);
}

function lacksRequired(schema: unknown, input: unknown) {
  const required = isRecord(schema) && isList(schema.required) ? schema.required : [];
  return required.some((name) => !isRecord(input) || !(String(name) in input));
}

export function Composer({ agent, conversation, send, call, runFlow, openForm, onAdded, stop }: Props) {
  const t = useChatText();
  const language = useLanguage();
  const isAdmin = useHasRole('admin');
  const { hasModel = false, starters = [], flows = [] } = agent ?? {};
  const [text, setText] = useUnsent(conversation);
  const [files, setFiles] = useState<File[]>([]);
  const [dialog, setDialog] = useState<{ code?: string; initial?: unknown }>();
  const flowText = useFlowText();
  const [flowDialog, setFlowDialog] = useState<typeof dialog>();
  const [startersOpen, setStartersOpen] = useState(false);
  const startersFold = hasModel && conversation !== undefined && starters.length > 0;

  const action = useMutation({
    async mutationFn({ text = '', capability, flow, arguments: input }: Partial<Starter>) {
      if (flow) {
        const { inputSchema } = flows.find(({ code }) => code === flow) ?? {};
        if (lacksRequired(inputSchema, input)) setFlowDialog({ code: flow, initial: input });
        else await runForm(flow, input, runFlow);
        return;
      }
      if (capability && (await needsForm(capability, input))) {
        setDialog({ code: capability, initial: input });
        return;
      }
      await (capability ? call(capability, input) : send(text, files));
      if (!capability) setFiles((chosen) => chosen.filter((file) => !files.includes(file)));
      await onAdded();
    },
  });
  const busy = stop !== undefined || action.isPending;

  function submit() {
    if (busy || !text.trim()) return;
    setText('');
    action.mutate({ text }, { onError: () => setText((typedSince) => text + typedSince) });
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== 'Enter' || event.shiftKey || isComposing(event)) return;
    event.preventDefault();
    submit();
  }

  // A refusal keeps the form open, with what was typed.
  async function runForm(code: string, input: unknown, run = call) {
    const answer = await run(code, input);
    if (answer.type === 'refusal')
      throw new ApiError(answer.problem.code, answer.problem.message, answer.problem.params);
    await onAdded();
  }

  return (
    <div className="composer">
      {starters.length > 0 && (!startersFold || startersOpen) && (
        <div className="starters" role="group" aria-label={t('composer.starters')}>
          {starters.map((starter, index) => (
            <Button
              key={index}
              shape="round"
              loading={action.isPending && action.variables === starter}
              aria-disabled={busy}
              onClick={busy ? undefined : () => action.mutate(starter)}
            >
              {starter.label[language]}
            </Button>
          ))}
        </div>
      )}
      <Problem error={action.error} />
      <Beside />
      <div className="composer-box" data-typing={hasModel}>
        <ChosenFiles files={files} onChange={setFiles} />
        {hasModel ? (
          <Input.TextArea
            variant="borderless"
            autoSize={{ minRows: conversation ? 1 : 2, maxRows: 8 }}
            autoFocus={matchMedia('(pointer: fine)').matches}
            enterKeyHint="send"
            aria-label={t('composer.label')}
            placeholder={t('composer.placeholder')}
            value={text}
            onChange={(event) => setText(event.target.value)}
            onKeyDown={onKeyDown}
          />
        ) : (
          <p className="faint">
            {t(agent ? 'composer.noModel' : 'agentGone')}{' '}
            {agent && isAdmin && <Link to="/console/models">{t('composer.setUpModel')}</Link>}
          </p>
        )}
        <div className="composer-tools">
          {hasModel && <AttachButton onChoose={(chosen) => setFiles(withFiles(files, chosen))} />}
          <Button type={hasModel ? 'text' : 'default'} icon={<Blocks />} onClick={() => setDialog({})}>
            {t('capabilities.title')}
          </Button>
          {flows.length > 0 && (
            <Button
              type={hasModel ? 'text' : 'default'}
              icon={<Workflow />}
              aria-label={flowText('run')}
              onClick={() => setFlowDialog({})}
            >
              {flowText('flow')}
            </Button>
          )}
          <FormPicker
            agent={agent?.code}
            quiet={hasModel}
            open={(key, locale) => openForm(key, locale).then(onAdded)}
          />
          {startersFold && (
            <Button
              type="text"
              icon={<Sparkles />}
              aria-expanded={startersOpen}
              onClick={() => setStartersOpen(!startersOpen)}
            >
              {t('composer.starters')}
            </Button>
          )}
          {hasModel && (
            <Button
              className="composer-send"
              type="primary"
              shape="circle"
              icon={stop ? <Square fill="currentColor" /> : <ArrowUp />}
              aria-label={t(stop ? 'composer.stop' : 'composer.send')}
              disabled={!stop && (busy || !text.trim())}
              onClick={stop ?? submit}
            />
          )}
        </div>
      </div>
      <Footnote />
      <Suspense>
        {dialog && <CapabilityDialog {...dialog} run={runForm} onClose={() => setDialog(undefined)} />}
        {flowDialog && (
          <FlowDialog
            {...flowDialog}
            flows={flows}
            run={(code, input) => runForm(code, input, runFlow)}
            onClose={() => setFlowDialog(undefined)}
          />
        )}
      </Suspense>
    </div>
  );
}

function Footnote() {
  const t = useChatText();
  const { adoption } = useAccount();
  const footnotes = {
    read: 'footnoteReading',
    draft: 'footnote',
    confirm: 'footnote',
    rules: 'footnoteWithRules',
  } as const;
  return <p className="footnote">{t(`composer.${footnotes[adoption]}`)}</p>;
}
