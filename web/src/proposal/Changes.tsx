import { toJson } from '../api/json';
import { Fields, Value } from '../ui/Value';
import type { Item } from './queries';
import { useProposalText } from './text';

const labelled = (fields: { label: string; value: unknown }[]) =>
  fields.map(({ label, value }) => ({ label, value: <Value value={value} whole /> }));

/** Every value that an item will send, beside what it replaces. */
export function Changes({ item }: { item: Item }) {
  const t = useProposalText();
  const { target, changes, record, kind, previewed } = item;
  const compared = kind === 'update' && previewed && changes.length > 0;
  const plain = compared ? target : [...target, ...changes.map(({ label, after }) => ({ label, value: after }))];
  return (
    <>
      {plain.length > 0 && <Fields fields={labelled(plain)} />}
      {compared && <Comparison changes={changes} />}
      {kind === 'update' && !previewed && <p className="faint">{t('notPreviewed')}</p>}
      {record.length > 0 && (
        <details className="item-fold" open={kind === 'delete'}>
          <summary>{t('record')}</summary>
          <Fields fields={labelled(record)} />
        </details>
      )}
    </>
  );
}

function Comparison({ changes }: Pick<Item, 'changes'>) {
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
          return (
            <tr key={field} data-changed={!same}>
              <th scope="row">{label}</th>
              <td data-label={t('before')}>
                <div className="before">
                  <Value value={before} whole />
                </div>
              </td>
              <td data-label={t('after')}>
                {same ? (
                  <span className="blank">{t('unchanged')}</span>
                ) : (
                  <div className="after">
                    <Value value={after} whole />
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
