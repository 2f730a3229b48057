import { Button, Checkbox, Input, Select } from 'antd';
import { Plus, X } from 'lucide-react';
import { useId } from 'react';
import { toText } from '../api/json';
import { useCommonText } from '../ui/text';
import { emptied, type Entry, entryOf, fieldOf, fieldsOf, itemsOf, pathTo, type Problems } from './entry';
import { amountOf } from './money';
import { Reference, type Search } from './Reference';
import type { Option, Shape } from './shape';
import { useFormText } from './text';

interface Finder {
  search: Search;
  names?: Record<string, string>;
}

/** Finds the records that a top-level field refers to. Without it, their ids are typed. */
export type References = (field: string) => Finder;

interface Props<Kind = Shape['kind']> {
  shape: Shape & { kind: Kind };
  label: string;
  required: boolean;
  path: string;
  entry: Entry;
  problems: Problems;
  onChange: (entry: Entry) => void;
  finder?: Finder;
}

/** The control for one shape, with its label, help and problem. */
export function Control(props: Props) {
  const { shape, label, required, entry, onChange } = props;
  if (shape.kind !== 'record' && shape.kind !== 'list') return <Leaf {...props} />;
  return (
    <fieldset className="control-group">
      <legend data-required={required}>{label}</legend>
      {shape.description && shape.description !== label && <p className="faint">{shape.description}</p>}
      {shape.kind === 'list' ? (
        <ListControls {...props} shape={shape} />
      ) : required || entry !== undefined ? (
        <RecordControls {...props} shape={shape} />
      ) : (
        <AddButton label={label} onClick={() => onChange({})} />
      )}
    </fieldset>
  );
}

const maxLabelLength = 24;

// Many API documents put a field's name in its description, and give no title.
const labelOf = (name: string, { title, description }: Shape) =>
  title ?? (description && description.length <= maxLabelLength ? description : name);

export function RecordControls({
  shape,
  path,
  entry,
  problems,
  onChange,
  references,
}: Omit<Props<'record'>, 'label' | 'required'> & { references?: References }) {
  return shape
    .fields()
    .map(({ name, ...field }) => (
      <Control
        key={name}
        {...field}
        label={labelOf(name, field.shape)}
        finder={field.shape.refers ? references?.(name) : undefined}
        path={pathTo(path, name)}
        entry={fieldOf(entry, name)}
        problems={problems}
        onChange={(next) => onChange({ ...fieldsOf(entry), [name]: next })}
      />
    ));
}

function ListControls({ shape, label, path, entry, problems, onChange, finder }: Props<'list'>) {
  const t = useFormText();
  const items = itemsOf(entry);
  return (
    <>
      {items.map((item, index) => (
        <div key={index} className="control-item">
          <Control
            shape={shape.item}
            label={`${label} ${index + 1}`}
            required
            path={pathTo(path, index)}
            entry={item}
            finder={shape.item.refers ? finder : undefined}
            problems={problems}
            onChange={(next) => onChange(items.with(index, next))}
          />
          <Button
            type="text"
            size="small"
            icon={<X />}
            aria-label={t('removeFrom', { label: `${label} ${index + 1}` })}
            onClick={() => onChange(items.toSpliced(index, 1))}
          />
        </div>
      ))}
      <AddButton label={label} onClick={() => onChange([...items, entryOf(shape.item, undefined, true)])} />
    </>
  );
}

function AddButton({ label, onClick }: { label: string; onClick: () => void }) {
  const t = useFormText();
  return (
    <Button type="dashed" icon={<Plus />} aria-label={t('addTo', { label })} onClick={onClick}>
      {t('add')}
    </Button>
  );
}

const inputTypes: Partial<Record<Shape['kind'], string>> = { date: 'date', dateTime: 'datetime-local' };

function Leaf({ shape, label, required, path, entry, problems, onChange, finder }: Props) {
  const t = useFormText();
  const common = useCommonText();
  const id = useId();
  const problem = problems.get(path);
  const help = [shape.description !== label && shape.description, shape.blank && t('blank', { meaning: shape.blank })]
    .filter(Boolean)
    .join(' ');
  const nameOf = ({ value, label }: Option) =>
    label ?? (typeof value === 'boolean' ? common(value ? 'yes' : 'no') : toText(value));
  const shared = {
    id,
    value: typeof entry === 'string' ? entry : undefined,
    status: problem && ('error' as const),
    placeholder:
      shape.fallback == null
        ? undefined
        : t('default', {
            value:
              shape.kind === 'money' ? (amountOf(toText(shape.fallback)) ?? '') : nameOf({ value: shape.fallback }),
          }),
    'aria-required': required,
    'aria-invalid': problem !== undefined,
    'aria-describedby': `${id}-help`,
  };
  const typed = {
    ...shared,
    value: shared.value ?? '',
    disabled: entry === emptied,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  return (
    <div className="control">
      <label id={`${id}-label`} htmlFor={id} data-required={required}>
        {label}
      </label>
      {shape.kind === 'choice' ? (
        <Select
          {...shared}
          allowClear={!required}
          showSearch={{ optionFilterProp: 'label' }}
          onChange={(index) => onChange(index)}
          options={shape.options.map((option, index) => ({ value: String(index), label: nameOf(option) }))}
        />
      ) : finder ? (
        <Reference {...shared} {...finder} allowClear={!required} onChange={(id) => onChange(id)}>
          <Input {...typed} autoComplete="off" />
        </Reference>
      ) : shape.kind === 'json' ? (
        <Input.TextArea {...typed} className="control-json" rows={3} placeholder={t('json')} spellCheck={false} />
      ) : shape.kind === 'text' && shape.long ? (
        <Input.TextArea {...typed} autoSize={{ minRows: 2, maxRows: 10 }} />
      ) : (
        <Input
          {...typed}
          suffix={shape.unit}
          type={inputTypes[shape.kind]}
          step={shape.kind === 'dateTime' ? 1 : undefined}
          autoComplete="off"
        />
      )}
      {shape.kind === 'text' && shape.mayEmpty && !required && (
        <Checkbox
          className="control-empty"
          aria-describedby={`${id}-label`}
          checked={entry === emptied}
          onChange={(event) => onChange(event.target.checked ? emptied : undefined)}
        >
          {t('empty')}
        </Checkbox>
      )}
      <p id={`${id}-help`} className={problem ? 'control-problem' : 'faint'}>
        {problem ? t(`problem.${problem}`, { help: shape.description ?? '' }) : help}
      </p>
    </div>
  );
}
