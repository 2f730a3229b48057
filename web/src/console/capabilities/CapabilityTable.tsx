import { Checkbox } from 'antd';
import { Link, useLocation } from 'react-router';
import { nameOf, useConnections } from '../connections/queries';
import { type Column, Listing } from '../kit/Listing';
import { Operation, Reach, RiskBadge, StatusMark } from './badges';
import type { Selection } from './BulkBar';
import { addressOf, type Summary } from './queries';
import { useCapabilityText } from './text';

export function CapabilityTable({ rows, selection, busy }: { rows: Summary[]; selection: Selection; busy: boolean }) {
  const t = useCapabilityText();
  const { search } = useLocation();
  const names = new Map(useConnections().data?.items.map((connection) => [connection.code, nameOf(connection)]));
  const chosen = rows.filter(({ code }) => selection.seen.has(code)).length;

  const columns: Column<Summary>[] = [
    {
      fit: 'check',
      title: (
        <Checkbox
          checked={chosen === rows.length}
          indeterminate={chosen > 0 && chosen < rows.length}
          onChange={({ target }) => selection.mark(rows, target.checked)}
        >
          {t('select.page')}
        </Checkbox>
      ),
      cell: (row) => (
        <Checkbox
          aria-label={t('select.one', { title: row.title })}
          checked={selection.seen.has(row.code)}
          onChange={({ target }) => selection.mark([row], target.checked)}
        />
      ),
    },
    {
      title: t('capability'),
      fit: 'main',
      cell: ({ code, title, operation }) => (
        <>
          <Link className="row-link clipped" to={addressOf(code, search)}>
            {title}
          </Link>
          <p className="clipped">
            {operation ? <Operation>{operation}</Operation> : <code className="operation">{code}</code>}
          </p>
        </>
      ),
    },
    { title: t('connection'), fit: 'minor', cell: ({ connection }) => names.get(connection) ?? connection },
    {
      title: t('risk'),
      fit: 'tight',
      cell: ({ review, reviewed }) => (
        <>
          <RiskBadge review={review} /> {!reviewed && <small className="faint">{t('suggested')}</small>}
        </>
      ),
    },
    { title: t('scopeColumn'), cell: ({ review }) => <Reach review={review} /> },
    { title: t('statusColumn'), fit: 'tight', cell: (row) => <StatusMark {...row} /> },
  ];
  return <Listing label={t('title')} rows={rows} keyOf={({ code }) => code} columns={columns} busy={busy} />;
}
