import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Select, type SelectProps } from 'antd';
import { type ReactNode, useId, useState } from 'react';
import { api } from '../api/client';
import { toText } from '../api/json';
import type { Option } from './shape';

/** Lists the records that a field could refer to, by a part of their name. */
export type Search = (text: string) => Promise<Option[]>;

/** Searches the records that an argument of a capability refers to. */
export const searchFor =
  (code: string, field: string): Search =>
  async (q) =>
    (await api.get('/capabilities/{code}/choices', { params: { path: { code }, query: { field, q } } })).items;

/** Words options, adding the value to a name that two of them share. */
export function distinguished(options: Option[]) {
  const names = options.map(({ label }) => label);
  return options.map(({ value, label }) => ({
    value,
    label: label && names.indexOf(label) !== names.lastIndexOf(label) ? `${label} (${toText(value)})` : label,
  }));
}

interface Props extends SelectProps<string> {
  search: Search;
  /** The names of the values that the form started with. */
  names?: Record<string, string>;
  /** Drawn in its place where no records can be listed. */
  children: ReactNode;
}

/** Picks a record by its name, and gives its id as text. */
export function Reference({ search, names = {}, children, ...select }: Props) {
  const id = useId();
  const [text, setText] = useState('');
  const { data, isFetching, isError } = useQuery({
    queryKey: ['references', id, text],
    queryFn: () => search(text),
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
  });
  if (text === '' && !isFetching && (isError || data?.length === 0)) return children;
  return (
    <Select<string>
      {...select}
      loading={isFetching}
      showSearch={{ filterOption: false, onSearch: setText }}
      labelRender={({ value, label }) => (label == null || label === value ? (names[value] ?? value) : label)}
      options={distinguished(data ?? []).map(({ value, label }) => ({ value: toText(value), label }))}
    />
  );
}
