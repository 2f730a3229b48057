import type { Schemas } from '../api/client';
import { isNumeric, type JsonRecord, toText } from '../api/json';
import { type Field, isEmpty, optionOf, sameNumber, valueOf } from '../field/model';

export type Collection = Schemas['CollectionView'];
export type Template = Schemas['CollectionTemplate'];
export type Action = Schemas['CollectionAction'];

export const keyOf = ({ rows }: Template, row: JsonRecord) => toText(valueOf(row, rows.key));

export const fieldsNamed = ({ rows }: Template, names: (string | undefined)[] = []): Field[] =>
  names.flatMap((name) => rows.fields.filter((field) => field.name === name));

const columnsByDefault = 5;

/** The fields that a row shows at once, and those that it folds away. */
export function rolesOf(template: Template) {
  const { fields, columns, detailFields, layout, card } = template.rows;
  const brief = fields.filter(({ name, type }) => type !== 'textarea' && !detailFields?.includes(name));
  const shown =
    layout === 'cards' && card
      ? fieldsNamed(template, [
          card.titleField,
          card.descriptionField,
          ...(card.badgeFields ?? []),
          ...(card.metadataFields ?? []),
        ])
      : columns
        ? fieldsNamed(template, columns)
        : (brief.length > 0 ? brief : fields).slice(0, columnsByDefault);
  const folded = detailFields ? fieldsNamed(template, detailFields) : fields.filter((field) => !shown.includes(field));
  return { shown, folded };
}

/** The template's own word for a value, which comes before an option's label. */
export const labelOf = ({ rows }: Template, { name }: Field, value: unknown) =>
  isEmpty(value) ? undefined : valueOf(valueOf(rows.valueLabels, name), toText(value));

export function textOf(template: Template, field: Field, row: JsonRecord) {
  const value = valueOf(row, field.name);
  return labelOf(template, field, value) ?? optionOf(field, value)?.label ?? '';
}

/** What a row is called on its buttons. */
export function nameOf(template: Template, row: JsonRecord) {
  const [first] = rolesOf(template).shown;
  const text = first ? textOf(template, first, row) : '';
  return text || keyOf(template, row);
}

export function isEligible({ eligible }: Action, row: JsonRecord) {
  if (!eligible) return true;
  const [value, barred] = [valueOf(row, eligible.field), eligible.notEquals];
  return isNumeric(value) && isNumeric(barred) ? !sameNumber(value, barred) : value !== barred;
}

export const isFinished = ({ data: { state = 'ready' } }: Collection) => state === 'ready' || state === 'empty';
