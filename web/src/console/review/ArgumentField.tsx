import { AutoComplete } from 'antd';
import type { Detail } from '../capabilities/queries';
import { Labelled } from '../kit/fields';
import { argumentOptions } from './schema';

interface Props {
  label: string;
  hint?: string;
  capability: Detail;
  value: string | undefined;
  onChange: (name: string) => void;
}

/** Names one of a capability's arguments. */
export function ArgumentField({ label, hint, capability, value, onChange }: Props) {
  return (
    <Labelled label={label} hint={hint}>
      <AutoComplete
        allowClear
        showSearch={{ filterOption: true }}
        options={argumentOptions(capability)}
        value={value}
        onChange={(name?: string) => onChange(name ?? '')}
      />
    </Labelled>
  );
}
