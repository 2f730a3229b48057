import { useMemo } from 'react';
import { useLanguage } from '../i18n';
import { useAccount } from '../session/account';

const styles = {
  day: { dateStyle: 'full' },
  date: { dateStyle: 'medium' },
  time: { timeStyle: 'short' },
  minute: { dateStyle: 'medium', timeStyle: 'short' },
  second: { dateStyle: 'medium', timeStyle: 'medium' },
} satisfies Record<string, Intl.DateTimeFormatOptions>;

type Style = keyof typeof styles;

/** The organisation's zone. */
export const useTimeZone = () => useAccount().timeZone;

/** Returns a function that writes an instant in the organisation's zone. */
export function useTimeFormat(style: Style = 'minute') {
  const locale = useLanguage() === 'zh' ? 'zh-CN' : 'en-GB';
  const timeZone = useTimeZone();
  return useMemo(() => {
    const format = new Intl.DateTimeFormat(locale, { ...styles[style], timeZone });
    return (at: string) => format.format(new Date(at));
  }, [locale, style, timeZone]);
}

export function Time({ at, style }: { at: string; style?: Style }) {
  return <time dateTime={at}>{useTimeFormat(style)(at)}</time>;
}
