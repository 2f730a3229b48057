import { Form, Input, Segmented, Select } from 'antd';
import { useState } from 'react';
import { api } from '../../api/client';
import { isRecord, parseJson, toJson } from '../../api/json';
import { Note } from '../../ui/Note';
import type { Detail } from '../capabilities/queries';
import { connectionOptions, useConnections } from '../connections/queries';
import { useChange } from '../kit/change';
import { Group, Labelled, useRules } from '../kit/fields';
import { FormPanel } from '../kit/Panel';
import { useConsoleText } from '../text';
import { blankCall, type Call, putTogether, recordOf, type Request, takeApart, withPathArguments } from './request';
import { RequestForm } from './RequestForm';
import { useDefinitionText } from './text';
import './definition.css';

interface Values {
  connection: string;
  code: string;
  title: string;
  description?: string;
}

/** The call as one of the two views holds it. */
type Draft = { view: 'form'; request: Request } | { view: 'json'; template: string; schema: string };

const draftOf = (view: Draft['view'], call: Call): Draft =>
  view === 'form'
    ? { view, request: takeApart(call) }
    : { view, template: toJson(call.template, 2), schema: toJson(call.inputSchema, 2) };

/** Throws, in the reader's language, if the draft is no call yet. */
function callOf(draft: Draft, t: ReturnType<typeof useDefinitionText>): Call {
  if (draft.view === 'form') {
    const request = withPathArguments(draft.request);
    const names = request.arguments.map(({ name }) => name.trim());
    const twice = names.find((name, index) => names.indexOf(name) < index);
    if (names.includes('')) throw new Error(t('argument.unnamed'));
    if (twice) throw new Error(t('argument.twice', { name: twice }));
    return putTogether(request);
  }
  const read = (part: 'template' | 'schema') => {
    const summary = t('notJson', { part: t(part) });
    let value;
    try {
      value = parseJson(draft[part]);
    } catch (cause) {
      throw new Error(`${summary} ${(cause as Error).message}`, { cause });
    }
    if (!isRecord(value)) throw new Error(summary);
    return value;
  };
  return { template: read('template'), inputSchema: read('schema') };
}

interface Props {
  /** Left out, a new capability is written. */
  capability?: Detail;
  connection?: string;
  onSaved?: (capability: Detail) => unknown;
  onClose: () => void;
}

export function DefinitionEditor({ capability, connection, onClose, onSaved = onClose }: Props) {
  const t = useDefinitionText();
  const shared = useConsoleText();
  const rules = useRules();
  const [form] = Form.useForm<Values>();
  const connections = useConnections().data?.items ?? [];
  const { definition } = capability ?? {};
  const call = definition
    ? { template: recordOf(definition.template), inputSchema: recordOf(definition.inputSchema) }
    : blankCall;
  // Only the http adapter's templates have a method and a path.
  const hasForm = 'path' in call.template;
  const [draft, setDraft] = useState(() => draftOf(hasForm ? 'form' : 'json', call));
  const [unreadable, setUnreadable] = useState<Error>();

  const save = useChange(({ connection, code, title, description }: Values) => {
    const body = { title, description, tags: definition?.tags, ...callOf(draft, t) };
    return capability
      ? api.put('/admin/capabilities/{code}/definition', { params: { path: { code: capability.code } }, body })
      : api.post('/admin/capabilities', { body: { code, connection, definition: body } });
  }, onSaved);

  function edit(next: Draft) {
    setDraft(next);
    setUnreadable(undefined);
  }
  function switchTo(view: Draft['view']) {
    try {
      edit(draftOf(view, callOf(draft, t)));
    } catch (error) {
      setUnreadable(error as Error);
    }
  }

  return (
    <FormPanel
      wide
      title={t(capability ? 'edit' : 'add')}
      form={form}
      initial={definition ?? { connection: connection ?? connections[0]?.code }}
      save={{ ...save, error: unreadable ?? save.error }}
      onClose={onClose}
      warning={
        <>
          {capability?.status === 'published' && <Note tone="warn">{t('returns')}</Note>}
          {definition?.operation && <p className="faint">{t('imported')}</p>}
        </>
      }
    >
      {!capability && (
        <div className="pair">
          <Form.Item name="connection" label={t('connection')} rules={rules.required}>
            <Select options={connectionOptions(connections)} />
          </Form.Item>
          <Form.Item name="code" label={shared('code')} extra={t('codeHint')} rules={rules.code}>
            <Input autoFocus autoCapitalize="none" placeholder="crm_get_customer" />
          </Form.Item>
        </div>
      )}
      <Form.Item name="title" label={t('title')} rules={capability ? [] : rules.required}>
        <Input />
      </Form.Item>
      <Form.Item name="description" label={t('description')}>
        <Input.TextArea autoSize={{ minRows: 2, maxRows: 6 }} />
      </Form.Item>
      <Group title={t('call')}>
        {hasForm && (
          <Form.Item>
            <Segmented
              aria-label={t('view')}
              options={(['form', 'json'] as const).map((value) => ({ value, label: t(value) }))}
              value={draft.view}
              onChange={switchTo}
            />
          </Form.Item>
        )}
        {draft.view === 'form' ? (
          <RequestForm request={draft.request} onChange={(request) => edit({ view: 'form', request })} />
        ) : (
          (['template', 'schema'] as const).map((part) => (
            <Labelled key={part} label={t(part)}>
              <Input.TextArea
                className="json-text"
                spellCheck={false}
                autoSize={{ minRows: 5, maxRows: 18 }}
                value={draft[part]}
                onChange={({ target }) => edit({ ...draft, [part]: target.value })}
              />
            </Labelled>
          ))
        )}
      </Group>
    </FormPanel>
  );
}
