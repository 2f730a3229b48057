import { Button, Input, Select, Space } from 'antd';
import { Plus } from 'lucide-react';
import { useState } from 'react';
import { Loaded } from '../../ui/states';
import { connectionOptions, useConnections } from '../connections/queries';
import { Labelled } from '../kit/fields';
import { useMemberText } from './text';

interface Props {
  /** By a connection's code, or by "code.attribute". The server drops those left blank. */
  value: Record<string, string>;
  onChange: (value: Record<string, string>) => void;
}

export function Identities({ value, onChange }: Props) {
  const t = useMemberText();
  const given = new Map(Object.entries(value));
  return (
    <Loaded query={useConnections()}>
      {({ items }) => {
        const options = connectionOptions(items);
        const keys = [...new Set([...items.map(({ code }) => code), ...given.keys()])].sort();
        const labelOf = (key: string) => {
          const [code, ...attribute] = key.split('.');
          return [options.find((option) => option.value === code)?.label ?? code, ...attribute].join(' · ');
        };
        return (
          <>
            {keys.map((key) => (
              <Labelled key={key} label={labelOf(key)}>
                <Input value={given.get(key)} onChange={(event) => onChange({ ...value, [key]: event.target.value })} />
              </Labelled>
            ))}
            {items.length === 0 ? (
              <p>{t('noConnections')}</p>
            ) : (
              <NewAttribute options={options} onAdd={(key) => onChange({ [key]: '', ...value })} />
            )}
          </>
        );
      }}
    </Loaded>
  );
}

function NewAttribute(props: { options: ReturnType<typeof connectionOptions>; onAdd: (key: string) => void }) {
  const t = useMemberText();
  const [connection, setConnection] = useState(props.options[0]?.value ?? '');
  const [name, setName] = useState<string>();
  if (name === undefined) {
    return (
      <Button type="text" size="small" icon={<Plus />} onClick={() => setName('')}>
        {t('attribute.add')}
      </Button>
    );
  }
  const add = () => {
    if (name.trim()) props.onAdd(`${connection}.${name.trim()}`);
    setName(undefined);
  };
  return (
    <Space.Compact block>
      <Select
        aria-label={t('attribute.connection')}
        options={props.options}
        value={connection}
        onChange={setConnection}
      />
      <Input
        autoFocus
        aria-label={t('attribute.name')}
        placeholder={t('attribute.name')}
        value={name}
        onChange={(event) => setName(event.target.value)}
        onPressEnter={(event) => {
          event.preventDefault();
          add();
        }}
      />
      <Button onClick={add}>{t('attribute.confirm')}</Button>
    </Space.Compact>
  );
}
