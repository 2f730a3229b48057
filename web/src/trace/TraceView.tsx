import { useEntryWords } from '../activity/words';
import type { Schemas } from '../api/client';
import { written } from '../chart/data';
import { Badge, Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { useRoleNames } from '../ui/roles';
import { duration } from './duration';
import { useTraceText } from './text';
import './trace.css';

type Step = Schemas['UsageStep'];

/** A turn step by step, with the reason for each refusal. */
export function TraceView({ trace: { steps } }: { trace: Schemas['UsageTrace'] }) {
  const t = useTraceText();
  const start = Math.min(...steps.map(({ at }) => Date.parse(at)));
  const offset = ({ at }: Step) => (Date.parse(at) - start) * 1000;
  const length = Math.max(1, ...steps.map((step) => offset(step) + step.microseconds));
  return (
    <>
      <ol className="trace" aria-label={t('steps')}>
        {steps.map((step, index) => (
          <li key={index}>
            <StepHead step={step} />
            <span className="trace-track" data-kind={step.kind} aria-hidden>
              <span
                style={{ left: `${(100 * offset(step)) / length}%`, width: `${(100 * step.microseconds) / length}%` }}
              />
            </span>
            <StepDetails step={step} />
          </li>
        ))}
      </ol>
      {!steps.some(({ problem }) => problem) && <Note>{t('nothingRefused')}</Note>}
    </>
  );
}

function StepHead({ step }: { step: Step }) {
  const t = useTraceText();
  const words = useEntryWords();
  const title = step.title ?? step.capability ?? t('unknownCapability');
  const names = {
    model: t('model', { model: step.request?.model ?? '' }),
    call: title,
    apply: t('apply', { title }),
    end: t('end'),
  };
  const outcome = words.outcome(step.outcome);
  return (
    <p className="trace-head">
      <strong>{names[step.kind]}</strong>
      {step.microseconds > 0 && <span className="faint">{duration(step.microseconds)}</span>}
      {!step.request && <Badge tone={outcome.tone}>{step.outcome === 'pending' ? t('proposed') : outcome.label}</Badge>}
    </p>
  );
}

function StepDetails({ step: { request, problem, roles, dropped } }: { step: Step }) {
  const t = useTraceText();
  const roleNames = useRoleNames();
  return (
    <>
      {request && (
        <p className="faint">
          {t('tokens', { input: written(request.inputTokens), output: written(request.outputTokens) })}
          {request.cost && ` · ${request.cost.replace(/\.?0+$/, '')} ${request.currency ?? ''}`}
        </p>
      )}
      {dropped && <p className="faint">{t('dropped', { count: dropped })}</p>}
      <Problem error={problem} tone="warn" after={roles && t('roles', { roles: roleNames(roles) })} />
    </>
  );
}
