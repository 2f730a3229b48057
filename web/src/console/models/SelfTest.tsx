import { CircleCheck, CircleDashed, CircleX } from 'lucide-react';
import type { Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { useFailureWords } from '../../ui/Problem';
import { Fold } from '../kit/Fold';
import { useModelText } from './text';

const checks = ['stream', 'tool_call', 'arguments', 'tool_result'] as const;
const icons = { ok: CircleCheck, failed: CircleX, skipped: CircleDashed };

/** The checks run in order until one fails, and the finding explains that one. */
export function SelfTest({ verdict }: { verdict: Schemas['ModelVerdict'] }) {
  const t = useModelText();
  const words = useFailureWords();
  const { passed, finding, evidence, milliseconds } = verdict;
  return (
    <>
      <ol className="checks">
        {checks.map((check, index) => {
          const state = index < passed.length ? 'ok' : index === passed.length ? 'failed' : 'skipped';
          const Icon = icons[state];
          return (
            <li key={check} data-state={state}>
              <Icon role="img" aria-label={t(`test.${state}`)} /> {t(`test.${check}`)}
            </li>
          );
        })}
      </ol>
      {finding ? (
        <Note tone="bad">
          <strong>{words(finding).summary}</strong>
          <p>{t(`advice.${finding.code}`, { defaultValue: '' })}</p>
        </Note>
      ) : (
        <Note tone="good">{t('test.passed', { seconds: (milliseconds / 1000).toFixed(1) })}</Note>
      )}
      {evidence && (
        <Fold summary={t('test.said')} open={!!finding}>
          <pre className="raw value" tabIndex={0}>
            {evidence}
          </pre>
        </Fold>
      )}
    </>
  );
}
