import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Button, Select } from 'antd';
import { Search, X } from 'lucide-react';
import { useDeferredValue, useState } from 'react';
import { Link } from 'react-router';
import { Badge, Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { RiskBadge, StatusMark } from '../capabilities/badges';
import { addressOf, listCapabilities, type Summary } from '../capabilities/queries';
import { useConsoleText } from '../text';
import { useSkills, useSummaries } from './queries';
import { useSkillText } from './text';

interface Props {
  codes: string[];
  onChange: (codes: string[]) => void;
}

/** A skill's capabilities, with those that keep it from being usable. */
export function CapabilityPicker({ codes, onChange }: Props) {
  const t = useSkillText();
  const advised = useSkills().data?.advised ?? Infinity;
  const { data: known, error } = useSummaries(codes);
  const missing = codes.filter((code) => known?.has(code) && known.get(code)?.status !== 'published');
  return (
    <>
      <Adder codes={codes} onAdd={(code) => onChange([...codes, code])} />
      <Problem error={error} />
      {codes.length > 0 && (
        <ul className="lines chosen" aria-label={t('capabilities.chosen')}>
          {codes.map((code) => {
            const summary = known?.get(code);
            return (
              <li key={code}>
                {summary ? (
                  <Described summary={summary} linked />
                ) : (
                  <>
                    <code className="grows">{code}</code>
                    {known?.has(code) && <Badge tone="bad">{t('capabilities.unknown')}</Badge>}
                  </>
                )}
                <Button
                  type="text"
                  icon={<X />}
                  aria-label={t('takeOut', { name: summary?.title ?? code })}
                  onClick={() => onChange(codes.filter((other) => other !== code))}
                />
              </li>
            );
          })}
        </ul>
      )}
      {missing.length > 0 && <Note tone="warn">{t('unusable', { codes: missing.join(', ') })}</Note>}
      {codes.length > advised && <Note tone="info">{t('capabilities.split', { number: codes.length, advised })}</Note>}
    </>
  );
}

function Adder({ codes, onAdd }: { codes: string[]; onAdd: (code: string) => void }) {
  const t = useSkillText();
  const shared = useConsoleText();
  const [typed, setTyped] = useState('');
  const q = useDeferredValue(typed);
  const found = useQuery({
    queryKey: ['admin', 'capabilities', 'picker', q],
    // Without a search, what is published comes to hand.
    queryFn: () => listCapabilities({ q, status: q ? undefined : 'published' }),
    placeholderData: keepPreviousData,
  });
  const options = found.data?.items
    .filter(({ code }) => !codes.includes(code))
    .map((summary) => ({ value: summary.code, label: summary.title, summary }));
  return (
    <>
      <Select<string | null, NonNullable<typeof options>[number]>
        className="adder"
        aria-label={t('capabilities.add')}
        placeholder={t('capabilities.search')}
        prefix={<Search />}
        suffix={null}
        value={null}
        loading={found.isFetching}
        notFoundContent={found.isFetching ? null : shared('noMatch')}
        showSearch={{ filterOption: false, searchValue: typed, onSearch: setTyped }}
        options={options}
        optionRender={({ data }) => (
          <div className="capability-option">
            <Described summary={data.summary} />
          </div>
        )}
        onChange={(code) => code && onAdd(code)}
      />
      <Problem error={found.error} />
    </>
  );
}

function Described({ summary, linked }: { summary: Summary; linked?: boolean }) {
  const { code, title, review, status } = summary;
  return (
    <>
      <div className="grows">
        <p className="clipped">
          {linked ? (
            <Link to={addressOf(code)} target="_blank">
              {title}
            </Link>
          ) : (
            title
          )}
        </p>
        <p className="clipped">
          <code className="operation">{code}</code>
        </p>
      </div>
      {status === 'published' ? <RiskBadge review={review} /> : <StatusMark {...summary} />}
    </>
  );
}
