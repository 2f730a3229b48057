import { Button, Input, Select, type SelectProps } from 'antd';
import { Search, SearchX } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import { useSearchParams } from 'react-router';
import { Empty } from '../../ui/states';
import { useConsoleText } from '../text';

export type Filters<Name extends string> = Partial<Record<Name, string>>;

/** Filters that are kept in the address. Changing one goes back to the first page. */
export function useFilters<Name extends string>(names: readonly Name[]) {
  const [params, setParams] = useSearchParams();
  const given = names.flatMap((name) => (params.get(name) ? [[name, params.get(name)]] : []));
  const filters = Object.fromEntries(given) as Filters<Name>;
  function setFilters(changes: Filters<Name | 'page'>) {
    const next = Object.entries<string | undefined>({ ...filters, ...changes });
    setParams(
      next.filter((entry): entry is [string, string] => !!entry[1]),
      { replace: 'q' in changes },
    );
  }
  return {
    filters,
    setFilters,
    filtered: given.length > 0,
    clear: () => setParams({}),
    page: Math.max(1, parseInt(params.get('page') ?? '') || 1),
  };
}

const typingPause = 250;

interface FilterProps {
  label: string;
  value: string | undefined;
  onChange: (value: string | undefined) => void;
}

export function SearchBox({ label, value = '', onChange }: FilterProps) {
  const [typed, setTyped] = useState(value);
  const [known, setKnown] = useState({ value, sent: value });
  if (known.value !== value) {
    setKnown({ value, sent: value });
    if (known.sent !== value) setTyped(value); // it was changed elsewhere
  }
  const send = useEffectEvent(() => {
    if (typed === value) return;
    setKnown({ value, sent: typed });
    onChange(typed);
  });
  useEffect(() => {
    const timer = setTimeout(send, typingPause);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <Input
      className="search"
      role="searchbox"
      prefix={<Search />}
      placeholder={label}
      aria-label={label}
      value={typed}
      onChange={(event) => setTyped(event.target.value)}
    />
  );
}

export function FilterSelect({ label, ...select }: FilterProps & SelectProps<string>) {
  return (
    <Select
      allowClear
      showSearch={{ optionFilterProp: ['label', 'value'] }}
      popupMatchSelectWidth={false}
      placeholder={label}
      aria-label={label}
      {...select}
    />
  );
}

export function NoMatch({ onClear }: { onClear: () => void }) {
  const t = useConsoleText();
  return (
    <Empty icon={SearchX} title={t('noMatch')}>
      <Button type="link" onClick={onClear}>
        {t('clearFilters')}
      </Button>
    </Empty>
  );
}
