import type { Schemas } from '../api/client';
import { useErrorText } from '../i18n/errors';
import type { Tone } from '../ui/Note';
import { useActivityText } from './text';

export type Entry = Schemas['AuditEntry'];

const outcomeTones: Partial<Record<string, Tone>> = {
  ok: 'neutral',
  pending: 'neutral',
  executing: 'info',
  applied: 'good',
  published: 'good',
  failed: 'bad',
  unknown: 'warn',
  stale: 'warn',
  discarded: 'neutral',
  expired: 'neutral',
  withdrawn: 'warn',
  stopped: 'neutral',
  interrupted: 'warn',
};

/** The codes that mean something broke. Any other code is a refusal. */
const breakdown = /^(internal|system_failed|system_refused|withheld|misconfigured|no_record|model_.*)$/;

/** Subjects of these kinds are ids that mean nothing to a reader. */
const opaqueSubject = /^(session|token|authenticator|notice|password|conversation|document|feedback)\./;

/** Plain words for the audit log's names. A name that has none is shown as it is. */
export function useEntryWords() {
  const t = useActivityText();
  const errorText = useErrorText();
  const lookUp = (group: 'actions' | 'outcomes' | 'doors' | 'ways', name: string) =>
    t(`${group}.${name.replace('.', '_')}`, { defaultValue: name });
  return {
    action: (action: string) => lookUp('actions', action),
    /** Every action that has words, as the options of a filter. */
    actions: () =>
      Object.entries(t('actions', { returnObjects: true })).map(([key, label]) => ({
        value: key.replace('_', '.'),
        label,
      })),
    door: (door: string) => lookUp('doors', door),
    way: (way: string) => lookUp('ways', way),
    subject: (entry: Entry) => entry.subjectTitle ?? (opaqueSubject.test(entry.action) ? '' : entry.subject),
    outcome(outcome: string): { label: string; tone: Tone; reason?: string } {
      const tone = outcomeTones[outcome];
      if (tone) return { label: lookUp('outcomes', outcome), tone };
      // An entry keeps a refusal's code without its parameters, which some words need.
      const words = errorText(outcome, { defaultValue: outcome, replace: { connection: t('theSystem') } });
      return {
        label: t(breakdown.test(outcome) ? 'outcomes.error' : 'outcomes.refused'),
        tone: 'bad',
        reason: words.includes('{{') ? outcome : words,
      };
    },
  };
}
