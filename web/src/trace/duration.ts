/** Microseconds as milliseconds, with the digits that are worth reading. */
export const milliseconds = (microseconds: number) => Number((microseconds / 1000).toFixed(microseconds < 1e4 ? 1 : 0));

export const duration = (microseconds: number) =>
  microseconds < 1e6 ? `${milliseconds(microseconds)} ms` : `${(microseconds / 1e6).toFixed(1)} s`;
