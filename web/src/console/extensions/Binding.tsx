import { useQuery } from '@tanstack/react-query';
import { AutoComplete, Button, Select } from 'antd';
import { useState } from 'react';
import { api } from '../../api/client';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { RawJson } from '../../ui/Result';
import { type Detail, listAll } from '../capabilities/queries';
import { connectionOptions, useConnections } from '../connections/queries';
import { useChange } from '../kit/change';
import { Labelled } from '../kit/fields';
import { useExtensionText } from './text';

export const unbound = 'unbound';

/** Where an extension's operation goes in place of its handler, which is never run. */
export function Binding({ capability }: { capability: Detail }) {
  const t = useExtensionText();
  const { code, declared } = capability;
  const connections = useConnections().data?.items.filter(({ adapter }) => adapter !== unbound);
  const [connection, setConnection] = useState(capability.connection === unbound ? undefined : capability.connection);
  const [operation, setOperation] = useState(capability.definition.operation ?? '');
  const { data: offered = [] } = useQuery({
    queryKey: ['admin', 'operations', connection],
    queryFn: () => listAll({ connection }),
    enabled: !!connection && !!declared,
  });
  const titles = new Map(offered.filter((other) => other.operation).map((other) => [other.operation, other.title]));
  const [, method, path] = /^([a-z]+)\s+(\/\S*)$/i.exec(operation.trim()) ?? [];
  const bind = useChange(() =>
    api.put('/admin/capabilities/{code}/binding', {
      params: { path: { code } },
      body: {
        connection: connection ?? '',
        ...(titles.has(operation) ? { operation } : { template: { method, path } }),
      },
    }),
  );
  if (!declared) return null;
  return (
    <Section title={t('binding.title')} description={t('binding.description', { operation: declared.operation })}>
      <Labelled label={t('binding.connection')}>
        <Select options={connectionOptions(connections)} value={connection} onChange={setConnection} />
      </Labelled>
      <Labelled label={t('binding.operation')} hint={t('binding.operationHint')}>
        <AutoComplete
          showSearch={{ filterOption: (typed, option) => !!option?.label.toLowerCase().includes(typed.toLowerCase()) }}
          options={[...titles].map(([value, title]) => ({ value, label: `${value} · ${title}` }))}
          value={operation}
          onChange={setOperation}
        />
      </Labelled>
      <Problem error={bind.error} />
      <div className="row">
        <Button
          type={capability.connection === unbound ? 'primary' : 'default'}
          disabled={!connection || !(titles.has(operation) || path)}
          loading={bind.isPending}
          onClick={() => bind.mutate()}
        >
          {t('binding.bind')}
        </Button>
      </div>
      <RawJson value={{ input: declared.inputSchema, output: declared.outputSchema }} />
    </Section>
  );
}
