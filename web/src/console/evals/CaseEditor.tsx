import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Form, Input, Select, type SelectProps } from 'antd';
import { useState } from 'react';
import { api } from '../../api/client';
import { isRecord, parseJson, toJson } from '../../api/json';
import { useCommonText } from '../../ui/text';
import { listCapabilities } from '../capabilities/queries';
import { useChange } from '../kit/change';
import { Choices, Group, useRules } from '../kit/fields';
import { FormPanel } from '../kit/Panel';
import { Remove } from '../kit/Remove';
import { useConsoleText } from '../text';
import { type Case, useTestMembers } from './queries';
import { useEvalText } from './text';

type Values = Pick<Case, 'name' | 'member' | 'question' | 'capability'> &
  Pick<Case['expect'], 'calls' | 'doesNotCall'> &
  Partial<Record<'arguments' | 'contains' | 'lacks' | 'card' | 'refuses' | 'cites', string>>;

const linesOf = (text = '') => text.split('\n').filter((line) => line.trim());
const truthOf = (choice?: string) => (choice ? choice === 'true' : undefined);

function valuesOf({ expect, ...saved }: Case): Values {
  return {
    ...saved,
    ...expect,
    arguments: saved.arguments === undefined ? '' : toJson(saved.arguments, 2),
    card: expect.card?.toString(),
    refuses: expect.refuses?.toString(),
    cites: expect.cites?.toString(),
    contains: expect.contains?.join('\n'),
    lacks: expect.lacks?.join('\n'),
  };
}

function specOf(agent: string, { name, member, question, capability, calls, doesNotCall, ...typed }: Values) {
  const expect = {
    calls,
    doesNotCall,
    card: truthOf(typed.card),
    refuses: truthOf(typed.refuses),
    cites: truthOf(typed.cites),
    contains: linesOf(typed.contains),
    lacks: linesOf(typed.lacks),
  };
  const input = typed.arguments?.trim() ? parseJson(typed.arguments) : undefined;
  return { agent, name, member, question, capability, arguments: input, expect };
}

// eslint-disable-next-line @typescript-eslint/require-await -- antd takes a rejection for a broken rule
async function checkObject(_: unknown, text = '') {
  if (text.trim() && !isRecord(parseJson(text))) throw new Error();
}

export function CaseEditor({ agent, saved, onClose }: { agent: string; saved?: Case; onClose: () => void }) {
  const t = useEvalText();
  const shared = useConsoleText();
  const common = useCommonText();
  const rules = useRules();
  const members = useTestMembers().data;
  const [form] = Form.useForm<Values>();
  const [kind, setKind] = useState<'question' | 'call'>(saved?.capability ? 'call' : 'question');
  const params = { path: { id: saved?.id ?? '' } };
  const save = useChange((values: Values) => {
    const body = specOf(agent, values);
    return saved ? api.put('/admin/cases/{id}', { params, body }) : api.post('/admin/cases', { body });
  }, onClose);
  const yesOrNo = [
    { value: 'true', label: common('yes') },
    { value: 'false', label: common('no') },
  ];
  return (
    <FormPanel
      title={saved?.name ?? t('add')}
      form={form}
      initial={saved ? valuesOf(saved) : {}}
      save={save}
      onClose={onClose}
      otherActions={
        saved && (
          <Remove
            title={t('remove.title')}
            effect={t('remove.effect')}
            remove={() => api.delete('/admin/cases/{id}', { params })}
            onDone={onClose}
          />
        )
      }
    >
      <Form.Item name="name" label={shared('name')} rules={rules.required}>
        <Input autoFocus={!saved} />
      </Form.Item>
      <Form.Item>
        <Choices
          label={t('form.kind')}
          value={kind}
          onChange={setKind}
          options={(['question', 'call'] as const).map((value) => ({
            value,
            title: t(`form.${value}`),
            hint: t(`form.${value}Hint`),
          }))}
        />
      </Form.Item>
      {kind === 'question' ? (
        <Form.Item key="question" name="question" label={t('form.question')} rules={rules.required}>
          <Input.TextArea autoSize={{ minRows: 2 }} />
        </Form.Item>
      ) : (
        <>
          <Form.Item name="capability" label={t('form.capability')} rules={rules.required}>
            <CapabilitySelect />
          </Form.Item>
          <Form.Item
            name="arguments"
            label={t('form.arguments')}
            validateTrigger="onBlur"
            rules={[{ validator: checkObject, message: t('form.argumentsRule') }]}
          >
            <Input.TextArea autoSize={{ minRows: 2 }} spellCheck={false} />
          </Form.Item>
        </>
      )}
      <Form.Item name="member" label={t('member')}>
        <Select allowClear placeholder={t('form.runsMember')} options={members} />
      </Form.Item>
      <Group title={t('form.expect')} hint={t('form.expectHint')}>
        {(['calls', 'doesNotCall'] as const).map((name) => (
          <Form.Item key={name} name={name} label={t(`form.${name}`)}>
            <CapabilitySelect mode="multiple" />
          </Form.Item>
        ))}
        <div className="pair">
          {(['card', 'refuses', 'cites'] as const).map(
            (name) =>
              (name !== 'cites' || kind === 'question') && (
                <Form.Item key={name} name={name} label={t(`form.${name}`)}>
                  <Select allowClear placeholder={t('form.either')} options={yesOrNo} />
                </Form.Item>
              ),
          )}
        </div>
        {(['contains', 'lacks'] as const).map((name) => (
          <Form.Item key={name} name={name} label={t(`form.${name}`)} extra={t('form.linesHint')}>
            <Input.TextArea autoSize />
          </Form.Item>
        ))}
      </Group>
    </FormPanel>
  );
}

/** Any capability, since a case may expect one that is withdrawn to be refused. */
function CapabilitySelect(select: SelectProps) {
  const [q, setQuery] = useState('');
  const { data } = useQuery({
    queryKey: ['admin', 'case capabilities', q],
    queryFn: () => listCapabilities({ q }),
    placeholderData: keepPreviousData,
  });
  return (
    <Select
      showSearch={{ filterOption: false, onSearch: setQuery }}
      optionLabelProp="value"
      options={data?.items.map(({ code, title }) => ({ value: code, label: `${title} · ${code}` }))}
      {...select}
    />
  );
}
