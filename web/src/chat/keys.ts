import type { KeyboardEvent } from 'react';

/** Whether a key belongs to an input method. Safari ends the composition first, and then only the code 229 tells. */
export function isComposing({ nativeEvent }: KeyboardEvent) {
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- nothing replaces it in Safari
  return nativeEvent.isComposing || nativeEvent.keyCode === 229;
}
