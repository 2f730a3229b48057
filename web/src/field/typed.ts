// Reads values as people type them. What could mean two things, such as 1,20 or
// 01/02/2027, is left as it was typed, and the member is asked to correct it.
import { parseNumber } from '../api/json';
import type { Field } from './model';

/** A Chinese keyboard gives full-width digits, and 。 for the point. */
export const halfWidth = (text: string) => text.normalize('NFKC').replaceAll('。', '.').replace('−', '-').trim();

const numeral = /^([-+]?)([1-9]\d{0,2}(?:[, ]\d{3})+|\d*)(?:\.(\d*))?$/;

function readNumeral(text: string, decimals = 0) {
  const [, sign, whole = '', fraction = ''] = numeral.exec(text) ?? [];
  if (!whole && !fraction) return undefined;
  const digits = `${BigInt(whole.replace(/\D/g, ''))}.${fraction.padEnd(decimals, '0')}`.replace(/\.$/, '');
  return sign === '-' && /[1-9]/.test(digits) ? `-${digits}` : digits;
}

/** Only the field's own currency is taken off, so that $5 is not read as five yuan. */
function withoutCurrency(text: string, currency = 'XXX') {
  const symbols = new Intl.NumberFormat('en', { style: 'currency', currency, currencyDisplay: 'narrowSymbol' })
    .formatToParts(0)
    .flatMap(({ type, value }) => (type === 'currency' ? [value] : []));
  const names = [currency, ...symbols, ...(currency === 'CNY' ? ['RMB', '元'] : [])];
  return names.reduce((rest, name) => {
    const [, minus = '', amount = ''] = /^(-?)(.*)$/s.exec(rest) ?? [];
    if (amount.startsWith(name)) return minus + amount.slice(name.length).trim();
    return rest.endsWith(name) ? rest.slice(0, -name.length).trim() : rest;
  }, text.toUpperCase());
}

function readDate(text: string) {
  const [, year, month = '', day = ''] =
    /^(\d{4}) *[-/.年] *(\d\d?) *[-/.月] *(\d\d?) *[日号]?$/.exec(text) ?? /^(\d{4})(\d\d)(\d\d)$/.exec(text) ?? [];
  return year && `${year}-${month.padStart(2, '0')}-${day.padStart(2, '0')}`;
}

/** The value of what was typed into a number, money or date field. */
export function readTyped({ type, scale, currency }: Field, typed: string): unknown {
  const text = halfWidth(typed);
  if (text === '') return '';
  if (type === 'date') return readDate(text) ?? typed;
  if (type === 'money') return readNumeral(withoutCurrency(text, currency), scale) ?? typed;
  const digits = readNumeral(text);
  return digits === undefined ? typed : parseNumber(digits);
}

/** Sets the thousands of a decimal apart, for reading. */
export const grouped = (digits: string) =>
  digits.replace(
    /^(-?)(\d{4,80})(?=\.|$)/,
    (_, sign: string, whole: string) => sign + BigInt(whole).toLocaleString('en'),
  );
