import { type JsonRecord, toText } from '../api/json';
import { Fields, Scroller, Value } from '../ui/Value';
import { FileList } from './Files';
import { type Field, filesOf, isEmpty, linesOf, optionOf, type Services, valueOf } from './model';
import { useFieldText } from './text';
import { grouped } from './typed';
import './field.css';

type Props = Pick<Services, 'fileUrl'>;

/** The values of some fields, to be read. Fields without one are left out. */
export function Answers({ fields, values, fileUrl }: Props & { fields: Field[]; values: JsonRecord | undefined }) {
  return (
    <Fields
      fields={fields
        .filter(({ name }) => !isEmpty(valueOf(values, name)))
        .map((field) => ({
          label: field.label,
          value: <Answer field={field} value={valueOf(values, field.name)} fileUrl={fileUrl} />,
        }))}
    />
  );
}

export const isFigure = ({ type }: Field) => type === 'money' || type === 'number';

/** One value as a member reads it: an option by its label, money with its currency. */
export function Answer({ field, value, fileUrl }: Props & { field: Field; value: unknown }) {
  const t = useFieldText();
  if (isEmpty(value)) return null;
  switch (field.type) {
    case 'money':
      return <Value whole value={`${grouped(toText(value))}\u00a0${field.currency ?? ''}`} />;
    case 'select':
      return <Value whole value={optionOf(field, value)?.label} />;
    case 'group-toggle':
      return t(value === 'mixed' ? 'mixed' : value ? 'allOn' : 'allOff');
    case 'attachments':
      return <FileList files={filesOf(value)} services={{ fileUrl }} />;
    case 'line-items':
      return <Lines fields={field.fields ?? []} lines={linesOf(value)} />;
    default:
      return <Value whole value={value} />;
  }
}

function Lines({ fields, lines }: { fields: Field[]; lines: JsonRecord[] }) {
  const classOf = (field: Field) => (isFigure(field) ? 'figure' : undefined);
  return (
    <Scroller>
      <thead>
        <tr>
          {fields.map((field) => (
            <th key={field.name} className={classOf(field)}>
              {field.label}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {lines.map((line, index) => (
          <tr key={index}>
            {fields.map((field) => (
              <td key={field.name} className={classOf(field)}>
                <Answer field={field} value={valueOf(line, field.name)} />
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </Scroller>
  );
}
