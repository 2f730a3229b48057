import { Check, ClipboardList } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { StoredProposal } from '../proposal/ProposalCard';
import { Badge, Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Result } from '../ui/Result';
import { Loaded } from '../ui/states';
import { type FormProps, useForm, type View } from './queries';
import { StepEditor } from './StepEditor';
import { Summary } from './Summary';
import { useBusinessFormText } from './text';
import '../proposal/proposal.css';
import './businessform.css';

const tones = { editing: 'info', pending: 'seal', unknown: 'warn', completed: 'good', cancelled: 'neutral' } as const;

/** A form, drawn only from what the server has stored. */
export default function FormCard({ id, outside }: { id: string; outside?: boolean }) {
  return <Loaded query={useForm(id)}>{(form) => <FormView form={form} outside={outside} />}</Loaded>;
}

function FormView({ form, outside }: FormProps) {
  const t = useBusinessFormText();
  const { template, status, step, proposal } = form;
  const body = useRef<HTMLDivElement>(null);
  // The button that had the focus goes with its step. A form that merely appears takes no focus.
  const used = useRef(false);
  useEffect(() => {
    if (used.current && document.activeElement === document.body) body.current?.focus();
  }, [step, status]);
  return (
    <section className="business-form" aria-label={template.title} onFocus={() => (used.current = true)}>
      <div className="proposal sheet">
        <div className="proposal-head">
          <strong>
            <ClipboardList />
            {template.title}
          </strong>
          <span aria-live="polite">
            <Badge tone={tones[status]}>{t(`status.${status}`)}</Badge>
          </span>
        </div>
        <div ref={body} className="business-form-body" tabIndex={-1}>
          {status === 'editing' && step === 0 && template.description && <p>{template.description}</p>}
          {status !== 'completed' && status !== 'cancelled' && template.steps.length > 1 && <Progress form={form} />}
          {status === 'editing' ? (
            <StepEditor key={step} form={form} outside={outside} />
          ) : (
            <Standing form={form} outside={outside} />
          )}
        </div>
      </div>
      {proposal && <StoredProposal id={proposal} inConversation />}
    </section>
  );
}

function Progress({ form: { template, step } }: { form: View }) {
  const t = useBusinessFormText();
  return (
    <ol className="business-form-steps" aria-label={t('progress', { step: step + 1, steps: template.steps.length })}>
      {template.steps.map(({ id, title }, index) => (
        <li key={id} aria-current={index === step ? 'step' : undefined} data-done={index < step}>
          <span aria-hidden>{index < step ? <Check /> : index + 1}</span>
          {title}
        </li>
      ))}
    </ol>
  );
}

/** A form that cannot be edited: what it waits for, or how it ended. */
function Standing({ form, outside }: FormProps) {
  const t = useBusinessFormText();
  const { status, template, step, receipt, submission = '', written } = form;
  if (status === 'cancelled' && form.problem) return <Problem error={form.problem} />;
  if (status === 'cancelled') return <Note>{t(written.length > 0 ? 'cancelledAfterWrites' : 'cancelled')}</Note>;
  if (status !== 'completed') return <Note tone="info">{t(status === 'unknown' ? 'unknown' : 'pending')}</Note>;
  return (
    <>
      <Note tone="good">
        <p>{t(template.submit.kind !== 'chat' ? 'sentToSystem' : outside ? 'sentOutside' : 'sentToChat')}</p>
        <p className="note-detail">{t('submission', { submission })}</p>
      </Note>
      {receipt != null && (
        <section aria-label={t('receipt')}>
          <Result value={receipt} />
        </section>
      )}
      <details className="item-fold">
        <summary>{t('answers')}</summary>
        <Summary form={form} before={step + 1} />
      </details>
    </>
  );
}
