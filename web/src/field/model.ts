// The shapes of internal/assistant/form/field. The server alone validates.
import { isList, isNumeric, isRecord, type JsonRecord, toText } from '../api/json';

export interface Option {
  label: string;
  value: string;
  detail?: string;
}

export interface Field {
  name: string;
  type:
    | 'text'
    | 'textarea'
    | 'number'
    | 'money'
    | 'date'
    | 'select'
    | 'checkbox'
    | 'switch'
    | 'group-toggle'
    | 'line-items'
    | 'attachments';
  label: string;
  required?: boolean;
  help?: string;
  dependsOn?: string[];
  visibleWhen?: { field: string; equals: unknown };
  placeholder?: string;
  maxLength?: number;
  minimum?: unknown;
  maximum?: unknown;
  integer?: boolean;
  currency?: string;
  scale?: number;
  options?: Option[];
  optionsFrom?: object;
  fields?: Field[];
  minItems?: number;
  maxItems?: number;
  accept?: string[];
}

export interface AttachedFile {
  id: string;
  name: string;
  mediaType: string;
  size: number;
  digest: string;
}

export interface Issue {
  code: string;
  message: string;
  params?: Record<string, string>;
}

/** By field name. Within line items a name is as in lines.0.amount. */
export type Issues = Record<string, Issue | undefined>;

/** What only the screen around the fields can do. A line item's field is named as in lines.amount. */
export interface Services {
  searchOptions?: (name: string, query: string) => Promise<Option[]>;
  upload?: (name: string, file: File) => Promise<AttachedFile>;
  fileUrl?: (file: AttachedFile) => string;
}

/** What each widget is given. */
export interface WidgetProps {
  field: Field;
  /** The field's name for Services. */
  path: string;
  value: unknown;
  onChange: (value: unknown) => void;
  services: Services;
  control: {
    id: string;
    disabled?: boolean;
    'aria-required'?: boolean;
    'aria-invalid': boolean;
    'aria-describedby': string;
  };
}

/** A field may be named as something that every object inherits. */
export const valueOf = <T>(values: Record<string, T> | undefined, name: string) =>
  values && Object.hasOwn(values, name) ? values[name] : undefined;

export const isEmpty = (value: unknown) => value == null || value === '' || (isList(value) && value.length === 0);

export const linesOf = (value: unknown): JsonRecord[] => (isList(value) ? value.filter(isRecord) : []);

export const filesOf = (value: unknown) => linesOf(value) as unknown as AttachedFile[];

/** The draft of a searched select is the option that was picked, or a bare value. */
export function optionOf(field: Field, draft: unknown): Option | undefined {
  if (isEmpty(draft)) return undefined;
  if (isRecord(draft)) return { value: toText(draft.value), label: toText(draft.label ?? draft.value) };
  return field.options?.find(({ value }) => value === draft) ?? { value: toText(draft), label: toText(draft) };
}

const withoutZeros = (number: unknown) =>
  toText(number)
    .trim()
    .replace(/(\.\d*?)0+$/, '$1')
    .replace(/\.$/, '');

export const sameNumber = (a: unknown, b: unknown) => withoutZeros(a) === withoutZeros(b);

/** Whether a field shows. `upstream` gives the field that a step.field names, and its draft. */
export function isVisible({ visibleWhen }: Field, upstream: (name: string) => [Field | undefined, unknown]) {
  if (!visibleWhen) return true;
  const [field, draft] = upstream(visibleWhen.field);
  const { equals } = visibleWhen;
  if (field?.type === 'number') return isNumeric(equals) && sameNumber(draft, equals);
  return (field?.optionsFrom && isRecord(draft) ? draft.value : draft) === equals;
}

/** Moves the focus to the first field that has an issue. */
export function focusFirstIssue(within: HTMLElement | null) {
  const controls = ':is(input:not([hidden]), textarea, button):enabled';
  within?.querySelector<HTMLElement>(`.field[data-issue]:not(:has([data-issue])) ${controls}`)?.focus();
}
