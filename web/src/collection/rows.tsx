import { Button, Typography } from 'antd';
import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type JsonRecord, toText } from '../api/json';
import { Answer, isFigure } from '../field/Answers';
import { type Field, isEmpty, valueOf } from '../field/model';
import { Badge } from '../ui/Note';
import { useCommonText } from '../ui/text';
import { Fields, Scroller } from '../ui/Value';
import { fieldsNamed, keyOf, labelOf, nameOf, rolesOf, type Template } from './model';
import { useCollectionText } from './text';

interface Props {
  template: Template;
  rows: JsonRecord[];
  box?: (row: JsonRecord) => ReactNode;
  buttons: (row: JsonRecord) => ReactNode;
}

interface RowProps {
  template: Template;
  row: JsonRecord;
}

const given = (fields: Field[], row: JsonRecord) => fields.filter(({ name }) => !isEmpty(valueOf(row, name)));

function Cell({ template, row, field }: RowProps & { field: Field }) {
  const t = useCollectionText();
  const common = useCommonText();
  const value = valueOf(row, field.name);
  return (
    <>
      {labelOf(template, field, value) ?? <Answer field={field} value={value} />}
      {field.name === template.rows.location?.pathField && !isEmpty(value) && (
        <Typography.Text copyable={{ text: toText(value), tooltips: [t('copyPath'), common('copied')] }} />
      )}
    </>
  );
}

function Cells({ fields, ...of }: RowProps & { fields: Field[] }) {
  return <Fields fields={fields.map((field) => ({ label: field.label, value: <Cell {...of} field={field} /> }))} />;
}

export function RowTable({ rows, ...rest }: Props) {
  const t = useCollectionText();
  const common = useCommonText();
  return (
    <div className="collection-table">
      <Scroller>
        <thead>
          <tr>
            <th>
              <span className="unseen">{common('details')}</span>
            </th>
            {rolesOf(rest.template).shown.map((field) => (
              <th key={field.name} className={isFigure(field) ? 'figure' : undefined}>
                {field.label}
              </th>
            ))}
            <th>
              <span className="unseen">{t('actions')}</span>
            </th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <TableRow key={keyOf(rest.template, row)} {...rest} row={row} />
          ))}
        </tbody>
      </Scroller>
    </div>
  );
}

function TableRow({ template, row, box, buttons }: Omit<Props, 'rows'> & RowProps) {
  const t = useCollectionText();
  const [open, setOpen] = useState(false);
  const { shown, folded } = rolesOf(template);
  const details = given(folded, row);
  return (
    <>
      <tr>
        <td className="collection-edge">
          <div>
            {box?.(row)}
            {details.length > 0 && (
              <Button
                type="text"
                size="small"
                icon={open ? <ChevronDown /> : <ChevronRight />}
                aria-label={t('detailsOf', { name: nameOf(template, row) })}
                aria-expanded={open}
                onClick={() => setOpen(!open)}
              />
            )}
          </div>
        </td>
        {shown.map((field) => (
          <td key={field.name} className={isFigure(field) ? 'figure' : undefined} data-label={field.label}>
            <Cell template={template} row={row} field={field} />
          </td>
        ))}
        <td className="collection-edge">
          <div>{buttons(row)}</div>
        </td>
      </tr>
      {open && details.length > 0 && (
        <tr className="collection-details">
          <td colSpan={shown.length + 2}>
            <Cells template={template} row={row} fields={details} />
          </td>
        </tr>
      )}
    </>
  );
}

export function RowCards({ template, rows, box, buttons }: Props) {
  const common = useCommonText();
  const { card } = template.rows;
  const { folded } = rolesOf(template);
  return (
    <ul className="collection-cards">
      {rows.map((row) => {
        const of = { template, row };
        const filled = (names?: (string | undefined)[]) => given(fieldsNamed(template, names), row);
        return (
          <li key={keyOf(template, row)}>
            <div className="row">
              {box?.(row)}
              <strong>{nameOf(template, row)}</strong>
              {filled(card?.badgeFields).map((field) => (
                <Badge key={field.name}>
                  <span className="unseen">{field.label}: </span>
                  <Cell {...of} field={field} />
                </Badge>
              ))}
            </div>
            {filled([card?.descriptionField]).map((field) => (
              <p key={field.name}>
                <Cell {...of} field={field} />
              </p>
            ))}
            <div className="row collection-metadata">
              {filled(card?.metadataFields).map((field) => (
                <span key={field.name}>
                  <span className="faint">{field.label}</span> <Cell {...of} field={field} />
                </span>
              ))}
              <div className="row">{buttons(row)}</div>
            </div>
            {given(folded, row).length > 0 && (
              <details className="item-fold">
                <summary>{common('details')}</summary>
                <Cells {...of} fields={given(folded, row)} />
              </details>
            )}
          </li>
        );
      })}
    </ul>
  );
}
