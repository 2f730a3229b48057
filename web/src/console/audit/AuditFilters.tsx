import { useQuery } from '@tanstack/react-query';
import { Input } from 'antd';
import dayjs from 'dayjs';
import timezone from 'dayjs/plugin/timezone';
import utc from 'dayjs/plugin/utc';
import { useState } from 'react';
import { useEntryWords } from '../../activity/words';
import { useHasRole } from '../../session/account';
import { listCapabilities } from '../capabilities/queries';
import { type Filters, FilterSelect, SearchBox } from '../kit/filters';
import { useMembers } from '../members/queries';
import { useAuditText } from './text';

dayjs.extend(utc);
dayjs.extend(timezone);

export const filterNames = ['q', 'memberId', 'action', 'subject', 'outcome', 'reference', 'start', 'end'] as const;
type Chosen = Filters<(typeof filterNames)[number]>;

/** Both days count in full, as days of the organisation's time zone. */
export function queryOf({ q, start, end, ...others }: Chosen, timeZone?: string) {
  const midnight = (day: string | undefined, later: number) =>
    day && dayjs(day).isValid()
      ? dayjs.tz(dayjs(day).add(later, 'day').format('YYYY-MM-DD'), timeZone).toISOString()
      : undefined;
  return { ...others, record: q, from: midnight(start, 0), until: midnight(end, 1) };
}

const states = [
  'ok',
  'applied',
  'failed',
  'unknown',
  'stale',
  'discarded',
  'expired',
  'pending',
  'published',
  'withdrawn',
];
const refusals = [
  'funds_refused',
  'approval_refused',
  'role_required',
  'out_of_scope',
  'not_published',
  'writes_stopped',
  'rate_limited',
  'forbidden',
  'wrong_password',
  'system_failed',
] as const;

/** Offers what was typed as a choice too, since the log also names what no list holds. */
function useTyped() {
  const [typed, onSearch] = useState('');
  const value = typed.trim();
  return {
    typed: value,
    onSearch,
    withTyped: (options: { value: string; label: string }[]) =>
      /^[\w.-]+$/.test(value) && !options.some((option) => option.value === value)
        ? [...options, { value, label: value }]
        : options,
  };
}

export function AuditFilters({ filters, onChange }: { filters: Chosen; onChange: (changes: Chosen) => void }) {
  const t = useAuditText();
  const words = useEntryWords();
  const [memberSearch, setMemberSearch] = useState('');
  const members = useMembers(memberSearch).data ?? [];
  const subject = useTyped();
  const outcome = useTyped();
  const capabilities =
    useQuery({
      queryKey: ['admin', 'capabilities', subject.typed],
      queryFn: () => listCapabilities({ q: subject.typed }),
      enabled: useHasRole('admin'),
    }).data?.items ?? [];
  const field = (name: keyof Chosen) => ({
    value: filters[name],
    onChange: (value?: string) => onChange({ [name]: value }),
  });
  return (
    <div className="filters">
      <SearchBox label={t('record')} {...field('q')} />
      <FilterSelect
        label={t('member')}
        showSearch={{ filterOption: false, onSearch: setMemberSearch }}
        options={members.map(({ id, name, login }) => ({ value: id, label: `${name} (${login})` }))}
        {...field('memberId')}
      />
      <FilterSelect label={t('action')} options={words.actions()} {...field('action')} />
      <FilterSelect
        label={t('subject')}
        popupMatchSelectWidth={320}
        notFoundContent={t('typeCode')}
        showSearch={{ filterOption: false, onSearch: subject.onSearch }}
        options={subject.withTyped(capabilities.map(({ code, title }) => ({ value: code, label: title })))}
        {...field('subject')}
      />
      <FilterSelect
        label={t('outcome')}
        showSearch={{ optionFilterProp: ['label', 'value'], onSearch: outcome.onSearch }}
        options={outcome.withTyped([
          ...states.map((value) => ({ value, label: words.outcome(value).label })),
          ...refusals.map((value) => ({ value, label: t(`refusals.${value}`) })),
        ])}
        {...field('outcome')}
      />
      {(['start', 'end'] as const).map((name) => (
        <DayFilter key={name} label={t(name)} {...field(name)} />
      ))}
    </div>
  );
}

// The address changes a moment after each key, and a date input whose value is put back forgets what was being typed.
function DayFilter({
  label,
  value = '',
  onChange,
}: {
  label: string;
  value?: string;
  onChange: (day: string) => void;
}) {
  const [day, setDay] = useState({ given: value, typed: value });
  if (day.given !== value) setDay({ given: value, typed: value });
  return (
    <Input
      type="date"
      className="day"
      max="9999-12-31"
      prefix={<span className="faint">{label}</span>}
      aria-label={label}
      value={day.typed}
      onChange={({ target }) => {
        setDay({ given: value, typed: target.value });
        if (!target.value.startsWith('0')) onChange(target.value); // a year that is still being typed
      }}
    />
  );
}
