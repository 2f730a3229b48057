import { useQuery } from '@tanstack/react-query';
import { Form, Select, Tabs } from 'antd';
import { useId, useState } from 'react';
import { api } from '../api/client';
import { toJson } from '../api/json';
import { Copyable } from '../ui/Copyable';
import { Page, Section } from '../ui/Page';
import { useOutsideText } from './text';
import { Passes, Tokens } from './Tokens';
import './outside.css';

export default function Connected() {
  const t = useOutsideText();
  return (
    <Page title={t('title')} description={t('description')}>
      <Section title={t('agents.title')} description={t('agents.description')}>
        <Passes oauth none={t('agents.none')} />
      </Section>
      <SetUp />
      <Tokens />
    </Page>
  );
}

function SetUp() {
  const t = useOutsideText();
  const id = useId();
  const agents = useQuery({ queryKey: ['agents', 'names'], queryFn: () => api.get('/agents') }).data?.items ?? [];
  const named = agents.filter(({ code }) => code).map(({ code, name }) => ({ value: code, label: name }));
  const [agent, setAgent] = useState<string>();
  const url = new URL(agent ? `mcp?agent=${encodeURIComponent(agent)}` : 'mcp', document.baseURI).href;
  const snippets = [
    { label: t('setUp.address'), hint: t('setUp.addressHint'), text: url },
    {
      label: 'mcp.json',
      hint: t('setUp.jsonHint'),
      text: toJson({ mcpServers: { countersign: { type: 'http', url } } }, 2),
    },
    {
      label: 'VS Code',
      hint: t('setUp.codeHint'),
      text: toJson({ servers: { countersign: { type: 'http', url } } }, 2),
    },
    {
      label: t('setUp.token'),
      hint: t('setUp.tokenHint'),
      text: toJson(
        { mcpServers: { countersign: { type: 'http', url, headers: { Authorization: 'Bearer cst_…' } } } },
        2,
      ),
    },
  ];
  return (
    <Section title={t('setUp.title')} description={t('setUp.description')}>
      {named.length > 0 && (
        <Form.Item layout="vertical" label={t('setUp.agent')} htmlFor={id}>
          <Select
            id={id}
            allowClear
            placeholder={t('setUp.everything')}
            options={named}
            value={agent}
            onChange={setAgent}
          />
        </Form.Item>
      )}
      <Tabs
        className="snippets"
        size="small"
        items={snippets.map(({ label, hint, text }) => ({
          key: label,
          label,
          children: (
            <div className="stack snippet">
              <p className="faint">{hint}</p>
              <Copyable text={text} />
            </div>
          ),
        }))}
      />
    </Section>
  );
}
