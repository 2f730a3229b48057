import { Input } from 'antd';
import { CalendarDays } from 'lucide-react';
import { useState } from 'react';
import { toText } from '../api/json';
import type { WidgetProps } from './model';
import { useFieldText } from './text';
import { readTyped } from './typed';

const textOf = (value: unknown) => (value == null ? '' : toText(value));

/** A number, an amount or a date. It shows what is typed until the focus leaves, and gives the value at once. */
export function TypedInput({ field, value, onChange, control }: WidgetProps) {
  const t = useFieldText();
  const [typed, setTyped] = useState<string>();
  const stored = textOf(value);
  // A phone's keypad for decimals has no minus.
  const keypad = field.type !== 'date' && Number(textOf(field.minimum) || -1) >= 0;
  return (
    <Input
      {...control}
      className="field-typed"
      status={control['aria-invalid'] ? 'error' : undefined}
      value={typed !== undefined && textOf(readTyped(field, typed)) === stored ? typed : stored}
      onChange={({ target }) => {
        setTyped(target.value);
        onChange(readTyped(field, target.value));
      }}
      onBlur={() => setTyped(undefined)}
      inputMode={keypad ? 'decimal' : undefined}
      autoComplete="off"
      placeholder={field.type === 'date' ? t('datePattern') : undefined}
      suffix={
        field.type === 'date' ? (
          <span className="field-calendar">
            <CalendarDays />
            <input
              type="date"
              tabIndex={-1}
              aria-label={t('calendar')}
              disabled={control.disabled}
              value={/^\d{4}-\d\d-\d\d$/.test(stored) ? stored : ''}
              min={textOf(field.minimum)}
              max={textOf(field.maximum)}
              onClick={(event) => {
                event.stopPropagation();
                event.currentTarget.showPicker();
              }}
              onChange={({ target }) => onChange(target.value)}
            />
          </span>
        ) : (
          field.currency && <span className="faint">{field.currency}</span>
        )
      }
    />
  );
}
