import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Radio, Select } from 'antd';
import { useState } from 'react';
import { Problem } from '../ui/Problem';
import { type Option, optionOf, type WidgetProps } from './model';
import { useFieldText } from './text';

const typingPause = 250;

/** A select whose options are the template's own, or are searched in a business system as the member types. */
export function Choice({ field, path, value, onChange, control, services: { searchOptions } }: WidgetProps) {
  const t = useFieldText();
  const [open, setOpen] = useState(false);
  const [query, setQuery] = useState('');
  const searched = field.optionsFrom !== undefined;
  const found = useQuery({
    queryKey: ['field-options', control.id, path, query],
    async queryFn({ signal }) {
      if (query) await new Promise((resume) => setTimeout(resume, typingPause));
      signal.throwIfAborted();
      return { query, options: (await searchOptions?.(path, query)) ?? [] };
    },
    enabled: searched && open,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: false,
    staleTime: 60_000,
  });
  const none =
    !searched || found.isSuccess ? t(searched && !searchOptions ? 'notSearched' : 'noOptions') : t('searching');
  return (
    <>
      <Select<Option | undefined, Option>
        {...control}
        labelInValue
        virtual={false}
        status={control['aria-invalid'] ? 'error' : undefined}
        allowClear={!field.required}
        placeholder={t(searched ? 'search' : 'choose')}
        value={optionOf(field, value)}
        options={searched ? found.data?.options : field.options}
        loading={found.isFetching}
        showSearch={
          searched
            ? { filterOption: false, onSearch: setQuery }
            : (field.options?.length ?? 0) > 8 && { optionFilterProp: 'label' }
        }
        notFoundContent={found.error ? null : none}
        optionRender={({ data }) => (
          <>
            {data.label} <span className="faint">{data.detail}</span>
          </>
        )}
        onOpenChange={(opened) => {
          setOpen(opened);
          if (!opened) setQuery('');
        }}
        onChange={(picked) =>
          // The server repeats the search that found a value, to check it.
          onChange(
            picked && searched
              ? { value: picked.value, label: picked.label, query: found.data?.query }
              : (picked?.value ?? ''),
          )
        }
      />
      <Problem error={found.error} />
    </>
  );
}

/** On or off for a whole group. A group that came partly on can be left, or put back, as it was. */
export function GroupToggle({ value, onChange, control }: WidgetProps) {
  const t = useFieldText();
  const [wasMixed, setWasMixed] = useState(false);
  if (value === 'mixed' && !wasMixed) setWasMixed(true);
  return (
    <Radio.Group
      {...control}
      name={control.id}
      aria-labelledby={`${control.id}-label`}
      value={value}
      onChange={({ target }) => onChange(target.value)}
      options={[
        { value: true, label: t('allOn') },
        ...(wasMixed ? [{ value: 'mixed', label: t('mixed') }] : []),
        { value: false, label: t('allOff') },
      ]}
    />
  );
}
