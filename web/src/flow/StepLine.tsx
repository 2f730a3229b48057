import type { ReactNode } from 'react';
import type { Schemas } from '../api/client';
import { Badge, type Tone } from '../ui/Note';
import { useFlowText } from './text';
import './flow.css';

type Progress = Schemas['FlowProgress'];

const tones: Record<Progress['state'], Tone> = {
  notRun: 'neutral',
  waiting: 'seal',
  done: 'good',
  skipped: 'neutral',
  failed: 'bad',
  unknown: 'warn',
  stopped: 'warn',
};

/** One step of a run or a trial, and what has become of it. */
export function StepLine({ step, aside, children }: { step: Progress; aside?: ReactNode; children?: ReactNode }) {
  const t = useFlowText();
  return (
    <li className="flow-step" data-state={step.state}>
      <span className="flow-step-title">{step.title || t('confirmStep')}</span>
      {aside}
      {step.proposals && (
        <span className="faint">{t('applied', { applied: step.applied ?? 0, calls: step.calls ?? 0 })}</span>
      )}
      <Badge tone={tones[step.state]}>{t(`step.${step.state}`)}</Badge>
      <div className="flow-step-more">{children}</div>
    </li>
  );
}
