import { ArrowRight } from 'lucide-react';
import { toJson } from '../api/json';
import { Fields } from '../ui/Value';
import { Looked, own } from './Looked';
import type { Item } from './queries';
import { useProposalText } from './text';
import './proposal.css';

type Field = Item['target'][number];

/** What an item shows its owner, which the audit log keeps too. */
export type Shown = Omit<Item, 'id' | 'revision' | 'state' | 'updatedAt' | 'expiresAt' | 'duplicate' | 'result'>;

/** Sorts an item's values into those that are compared with the record's and the rest. What is still asked has no value yet. */
function valuesOf({ target, changes, kind, previewed, asks }: Shown) {
  const settled = ({ field }: { field: string }) => !asks?.some((ask) => ask.open && ask.field === field);
  const known = changes.filter(settled);
  const compared = known.filter(({ before }) => previewed && (kind === 'update' || before != null));
  const plain = known.filter((change) => !compared.includes(change));
  return {
    target: target.filter(settled),
    plain: plain.map(({ field, label, after }) => ({ field, label, value: after })),
    compared,
  };
}

function Edited({ item, field }: { item: Shown; field: string }) {
  const t = useProposalText();
  return item.edited?.includes(field) && <span className="edited">{t('edited')}</span>;
}

/** Every value that an item will send, beside what it replaces. */
export function Changes({ item }: { item: Shown }) {
  const t = useProposalText();
  const { record, kind, previewed } = item;
  const { target, plain, compared } = valuesOf(item);
  const labelled = (fields: Field[]) =>
    fields.map(({ field, label, value }) => ({ label, value: <Looked value={value} look={own(item.looks, field)} /> }));
  return (
    <>
      {target.length + plain.length > 0 && <Fields fields={labelled([...target, ...plain])} />}
      {compared.length > 0 && <Comparison item={item} changes={compared} />}
      {kind === 'update' && !previewed && item.mark !== 'choose' && <p className="faint">{t('notPreviewed')}</p>}
      {record.length > 0 && (
        <details className="item-fold" open={kind === 'delete'}>
          <summary>{t('record')}</summary>
          <Fields fields={labelled(record)} />
        </details>
      )}
    </>
  );
}

function Comparison({ item, changes }: { item: Shown; changes: Item['changes'] }) {
  const t = useProposalText();
  return (
    <table className="changes">
      <thead>
        <tr>
          <th>{t('field')}</th>
          <th>{t('before')}</th>
          <th>{t('after')}</th>
        </tr>
      </thead>
      <tbody>
        {changes.map(({ field, label, before, after }) => {
          const same = toJson(before) === toJson(after);
          const look = own(item.looks, field);
          return (
            <tr key={field} data-changed={!same}>
              <th scope="row">
                {label} <Edited item={item} field={field} />
              </th>
              <td data-label={t('before')}>
                <div className="before">
                  <Looked value={before} look={look} />
                </div>
              </td>
              <td data-label={t('after')}>
                {same ? (
                  <span className="blank">{t('unchanged')}</span>
                ) : (
                  <div className="after">
                    <Looked value={after} look={look} />
                  </div>
                )}
              </td>
            </tr>
          );
        })}
      </tbody>
    </table>
  );
}

/** The same values in a line or two, for a long draft. If its name alone tells the record, the target is left out. */
export function ChangesInBrief({ item, named }: { item: Item; named: boolean }) {
  const t = useProposalText();
  const { target, plain, compared } = valuesOf(item);
  const looked = (field: string, value: unknown) => <Looked value={value} look={own(item.looks, field)} />;
  return (
    <div className="brief">
      {[...(named ? [] : target), ...plain].map(({ field, label, value }) => (
        <div key={field}>
          <span className="faint">{label}</span>
          <div>{looked(field, value)}</div>
        </div>
      ))}
      {compared.map(({ field, label, before, after }) => (
        <div key={field} data-changed={toJson(before) !== toJson(after)}>
          <span className="faint">{label}</span>
          <div className="before">{looked(field, before)}</div>
          <ArrowRight role="img" aria-hidden={false} aria-label={t('becomes')} />
          <div className="after">{looked(field, after)}</div>
          <Edited item={item} field={field} />
        </div>
      ))}
    </div>
  );
}
