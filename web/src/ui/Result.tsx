import { Button } from 'antd';
import { Braces } from 'lucide-react';
import { useState } from 'react';
import { isList, isRecord, toJson } from '../api/json';
import { useCommonText } from './text';
import { Value } from './Value';

export function RawJson({ value }: { value: unknown }) {
  return (
    <pre className="raw" tabIndex={0}>
      {toJson(value, 2)}
    </pre>
  );
}

/** Takes the list out of a reply such as {total, data: {list}}, and keeps what stood beside it. */
function unwrap(value: unknown): { list: unknown[]; beside: [string, unknown][] } | undefined {
  if (isList(value)) return value.every(isRecord) ? { list: value, beside: [] } : undefined;
  if (!isRecord(value) || 'id' in value) return undefined;
  const entries = Object.entries(value);
  const [nested, ...others] = entries.filter(([, field]) => isList(field) || isRecord(field));
  const inner = others.length === 0 ? unwrap(nested?.[1]) : undefined;
  return inner && { list: inner.list, beside: [...entries.filter((entry) => entry !== nested), ...inner.beside] };
}

/** What a business system answered, to read or as raw JSON. */
export function Result({ value }: { value: unknown }) {
  const t = useCommonText();
  const [raw, setRaw] = useState(false);
  const page = unwrap(value);
  return (
    <div className="result">
      {raw ? <RawJson value={value} /> : page?.list.length !== 0 && <Value value={page?.list ?? value} />}
      <div className="result-foot faint">
        {page && (
          <span>{page.list.length === 0 ? t('result.none') : t('result.count', { count: page.list.length })}</span>
        )}
        {page?.beside.map(([name, field], index) => (
          <span key={index}>
            {name}: <Value value={field} />
          </span>
        ))}
        <Button type="text" size="small" icon={<Braces />} aria-pressed={raw} onClick={() => setRaw(!raw)}>
          {t('result.raw')}
        </Button>
      </div>
    </div>
  );
}
