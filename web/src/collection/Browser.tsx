import { Button, Checkbox, Input, Select } from 'antd';
import { ChevronLeft, ChevronRight, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { JsonRecord } from '../api/json';
import { useCommonText } from '../ui/text';
import { fieldsNamed, keyOf, nameOf, type Template, textOf } from './model';
import { RowCards, RowTable } from './rows';
import { useCollectionText } from './text';

const pageSize = 20;

interface Props {
  template: Template;
  rows: JsonRecord[];
  buttons: (row: JsonRecord) => ReactNode;
  /** The keys of the chosen rows, on any page and under any filter. */
  selection?: { selected: ReadonlySet<string>; setSelected: (keys: ReadonlySet<string>) => void };
}

/** Rows, with their filters, selection and pages. */
export function Browser({ template, rows, buttons, selection }: Props) {
  const t = useCollectionText();
  const common = useCommonText();
  const [search, setSearch] = useState('');
  const [filters, setFilters] = useState(new Map<string, string | undefined>());
  const [asked, setAsked] = useState(0);
  if (rows.length === 0) return <p className="collection-empty">{t('noRows')}</p>;

  const filterFields = fieldsNamed(template, template.rows.filterFields);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const matching = rows.filter(
    (row) =>
      filterFields.every((field) => [undefined, textOf(template, field, row)].includes(filters.get(field.name))) &&
      words.every((word) =>
        template.rows.fields.some((field) => textOf(template, field, row).toLowerCase().includes(word)),
      ),
  );
  const pages = Math.max(1, Math.ceil(matching.length / pageSize));
  const page = Math.min(asked, pages - 1);
  const isChosen = (row: JsonRecord) => selection?.selected.has(keyOf(template, row)) ?? false;
  const chosen = rows.filter(isChosen);

  function choose(these: JsonRecord[], on: boolean) {
    const next = on ? [...chosen, ...these] : chosen.filter((row) => !these.includes(row));
    selection?.setSelected(new Set(next.map((row) => keyOf(template, row))));
  }

  const box = (row: JsonRecord) => (
    <Checkbox
      aria-label={t('select', { name: nameOf(template, row) })}
      checked={isChosen(row)}
      onChange={({ target }) => choose([row], target.checked)}
    />
  );
  const Rows = template.rows.layout === 'cards' ? RowCards : RowTable;
  return (
    <>
      <div className="collection-filters">
        {(rows.length > pageSize || search) && (
          <Input
            allowClear
            prefix={<Search />}
            aria-label={t('search')}
            placeholder={t('search')}
            value={search}
            onChange={({ target }) => {
              setSearch(target.value);
              setAsked(0);
            }}
          />
        )}
        {filterFields.map((field) => (
          <Select<string | undefined>
            key={field.name}
            allowClear
            virtual={false}
            aria-label={t('filter', { label: field.label })}
            placeholder={field.label}
            value={filters.get(field.name)}
            options={[...new Set(rows.map((row) => textOf(template, field, row)))].map((value) => ({
              value,
              label:
                field.type === 'checkbox' && /^(true|false)$/.test(value)
                  ? common(value === 'true' ? 'yes' : 'no')
                  : value || `(${common('blank')})`,
            }))}
            onChange={(value) => {
              setFilters(new Map(filters).set(field.name, value));
              setAsked(0);
            }}
          />
        ))}
      </div>
      {matching.length === 0 ? (
        <p className="collection-empty">{t('noMatch')}</p>
      ) : (
        <Rows
          template={template}
          rows={matching.slice(page * pageSize, (page + 1) * pageSize)}
          box={selection && box}
          buttons={buttons}
        />
      )}
      <div className="row collection-paging">
        {selection && (
          <Checkbox
            disabled={matching.length === 0}
            checked={matching.length > 0 && matching.every(isChosen)}
            indeterminate={matching.some(isChosen) && !matching.every(isChosen)}
            onChange={({ target }) => choose(matching, target.checked)}
          >
            {t('selectAll', { count: matching.length })}
          </Checkbox>
        )}
        <span className="faint" role="status">
          {chosen.length > 0
            ? t('selected', { count: chosen.length })
            : !selection && t('rows', { count: matching.length })}
        </span>
        {chosen.length > 0 && (
          <Button type="link" size="small" onClick={() => choose(chosen, false)}>
            {t('clear')}
          </Button>
        )}
        {pages > 1 && (
          <span className="row collection-pages">
            <Button
              type="text"
              icon={<ChevronLeft />}
              aria-label={t('previous')}
              disabled={page === 0}
              onClick={() => setAsked(page - 1)}
            />
            <span className="faint" aria-live="polite">
              {page + 1} / {pages}
            </span>
            <Button
              type="text"
              icon={<ChevronRight />}
              aria-label={t('next')}
              disabled={page === pages - 1}
              onClick={() => setAsked(page + 1)}
            />
          </span>
        )}
      </div>
    </>
  );
}
