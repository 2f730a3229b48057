import { h } from './dom.js';
import { money, t, titleOf } from './text.js';

/** @typedef {Map<string, string>} Names */

/** @returns {Names} */
export const statuses = () => new Map(['lead', 'active', 'closed'].map((status) => [status, titleOf(status)]));

/** @param {Iterable<[string, string]>} choices */
export const select = (choices) =>
  h('select', {}, ...[...choices].map(([value, label]) => h('option', { value }, label)));

/**
 * A customer's field as people read it.
 * @param {string} name @param {string | number} value @param {Names} staff
 */
export function shown(name, value, staff) {
  if (name === 'creditLimit') return money(Number(value));
  return { owner: staff, status: statuses() }[name]?.get(String(value)) ?? (String(value) || '—');
}

let count = 0;

/**
 * A customer's field, with its label and its control.
 * @param {string} name @param {Names} staff
 */
export function field(name, staff) {
  const choices = { owner: staff, status: statuses() }[name];
  const control = choices ? select(choices) : document.createElement(name === 'note' ? 'textarea' : 'input');
  control.id = `field-${++count}`;
  const isMoney = name === 'creditLimit';
  return {
    control,
    node: h('div', 'field', h('label', { htmlFor: control.id }, titleOf(name)), control),
    /** @param {string | number} value */
    set(value) {
      const text = isMoney ? (Number(value) / 100).toFixed(2) : String(value);
      // A value that is none of the choices stays in sight, for the command to judge.
      if (choices && !choices.has(text)) control.append(h('option', { value: text }, text));
      control.value = text;
    },
    get() {
      if (!isMoney) return control.value;
      const [, yuan, cents = ''] = /^(\d{1,12})(?:\.(\d{1,2}))?$/.exec(control.value.trim()) ?? [];
      if (!yuan) throw new Error(t('badAmount'));
      return Number(yuan + cents.padEnd(2, '0'));
    },
  };
}
