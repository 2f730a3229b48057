import { Button } from 'antd';
import { toJson, toText } from '../api/json';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Looked, own } from './Looked';
import { type Item, useEdit } from './queries';
import { useProposalText } from './text';

const labelOf = ({ target, changes, asks = [] }: Item, name: string) =>
  [...target, ...changes, ...asks].find(({ field }) => field === name)?.label ?? name;

/** What the system and the reviewer say of an item that waits. */
export function Remarks({ item }: { item: Item }) {
  const t = useProposalText();
  const consequences = item.confirm ? item.consequences.slice(0, -1) : item.consequences;
  return (
    <>
      {consequences.length > 0 && (
        <div className="consequences">
          <p className="faint">{t('consequences')}</p>
          <ul>
            {consequences.map((text, index) => (
              <li key={index}>{text}</li>
            ))}
          </ul>
        </div>
      )}
      {item.confirm && <Note tone="warn">{item.confirm}</Note>}
      {item.issues?.map(({ field, code, message, severity }, index) => (
        <Note key={index} tone={severity === 'error' ? 'bad' : severity === 'warning' ? 'warn' : 'info'}>
          {field && <strong>{t('labelled', { label: labelOf(item, field) })}</strong>}
          {code === 'ambiguous' && severity === 'choose' ? t('ambiguous', { name: message }) : message}
        </Note>
      ))}
      {item.partial && <p className="faint">{t('partial')}</p>}
      {item.duplicate && <Note tone="warn">{t('duplicate')}</Note>}
    </>
  );
}

/** What the assistant proposed for the fields that are the member's. None of it is sent unless they take it. */
export function Suggestions({ proposalId, item }: { proposalId: string; item: Item }) {
  const t = useProposalText();
  const edit = useEdit(proposalId, item);
  const input = item.input as Record<string, unknown>;
  // A reference may have been proposed by its name.
  const differing = Object.entries(item.suggested ?? {}).filter(([field, value]) => {
    const taken = own(input, field);
    return toJson(value) !== toJson(taken) && value !== own(own(item.looks, field)?.names, toText(taken));
  });
  return (
    <>
      {differing.map(([field, value]) => (
        <div key={field} className="suggestion">
          <span className="faint">{t('suggested', { label: labelOf(item, field) })}</span>
          <div>
            <Looked value={value} look={own(item.looks, field)} />
          </div>
          {!item.asks?.some((ask) => ask.field === field) && (
            <Button
              type="link"
              size="small"
              disabled={edit.isPending}
              onClick={() => edit.mutate({ restore: [field] })}
            >
              {t('restore')}
            </Button>
          )}
        </div>
      ))}
      <Problem error={edit.error} />
    </>
  );
}
