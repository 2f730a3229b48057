import { Form, Input } from 'antd';
import type { Schemas } from '../../api/client';
import { Group } from '../kit/fields';
import { useModelText } from './text';

type Price = Schemas['Price'];

/** A price is left out if nothing of it was typed. */
export function priceOf({ currency = '', input = '', output = '' }: Partial<Price> = {}): Price | undefined {
  const tidy = (typed: string) => typed.normalize('NFKC').trim().toUpperCase();
  const price = { currency: tidy(currency), input: tidy(input), output: tidy(output) };
  return Object.values(price).some(Boolean) ? price : undefined;
}

export function PriceFields() {
  const t = useModelText();
  return (
    <Group title={t('price.title')} hint={t('price.hint')}>
      <div className="pair">
        {(['input', 'output', 'currency'] as const).map((name) => (
          <Form.Item key={name} name={['price', name]} label={t(`price.${name}`)}>
            {name === 'currency' ? <Input placeholder="CNY" /> : <Input inputMode="decimal" />}
          </Form.Item>
        ))}
      </div>
    </Group>
  );
}
