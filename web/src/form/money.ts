// Money that a schema counts in cents. It is converted as text, so no digit passes through a float.

/** 120050 gives 1200.50. What is not a whole number gives nothing. */
export function amountOf(cents: string) {
  const [, sign, digits] = /^(-?)(\d+)$/.exec(cents) ?? [];
  return digits && `${sign ?? ''}${digits.padStart(3, '0').replace(/..$/, '.$&')}`;
}

/** 1,200.5 gives 120050. What is not an amount with at most two decimals gives nothing. */
export function centsOf(amount: string) {
  const [, sign, units, decimals = ''] = /^(-?)(\d+|\d{1,3}(?:,\d{3})+)(?:\.(\d{1,2}))?$/.exec(amount) ?? [];
  return units && BigInt(`${sign ?? ''}${units.replaceAll(',', '')}${decimals.padEnd(2, '0')}`).toString();
}

export const grouped = (amount: string) => amount.replace(/\d(?=(\d{3})+\.)/g, '$&,');
