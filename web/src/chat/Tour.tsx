import { Link } from 'react-router';
import { useServer } from '../session/server';
import { useChatText } from './text';
import type { Transcript } from './transcript';

const steps = ['read', 'propose', 'confirm', 'refused', 'record'] as const;

/** In the demo without a model, says what to try next, going by what has really happened in the conversation. */
export function Tour({ transcript }: { transcript: Transcript }) {
  const t = useChatText();
  if (!useServer()?.demo) return null;
  const answers = transcript.turns.flatMap(({ parts }) =>
    parts.flatMap((part) => (part.kind === 'call' && part.answer ? [part.answer] : [])),
  );
  const done = {
    read: transcript.sources.size > 0,
    propose: answers.some(({ type }) => type === 'proposal'),
    confirm: transcript.anyApplied,
    refused: answers.some(
      (answer) => answer.type === 'refusal' && ['funds_refused', 'approval_refused'].includes(answer.problem.code),
    ),
    record: false,
  };
  const step = steps.find((name) => !done[name]) ?? 'record';
  return (
    <p className="tour" role="status">
      <strong>
        {t('tour.title')} {steps.indexOf(step) + 1}/{steps.length}
      </strong>
      {t(`tour.${step}`)} {step === 'record' && <Link to="/activity">{t('tour.open')}</Link>}
    </p>
  );
}
