import { Button } from 'antd';
import { useEffect, useMemo, useRef, useState } from 'react';
import { FieldList } from '../field/FieldList';
import { useUploading } from '../field/Files';
import { focusFirstIssue, isEmpty, valueOf } from '../field/model';
import { FormDialog } from '../ui/FormDialog';
import { Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { type FormProps, servicesOf, visibleFields } from './queries';
import { Summary } from './Summary';
import { useBusinessFormText } from './text';
import { useDraft } from './useDraft';

/** The current step's fields and buttons. */
export function StepEditor({ form, outside }: FormProps) {
  const t = useBusinessFormText();
  const { unsaved, issues, change, command, save, waiting } = useDraft(form);
  const [asking, setAsking] = useState<'next' | 'cancel'>();
  const element = useRef<HTMLFormElement>(null);
  const services = useMemo(() => servicesOf(form.id), [form.id]);
  const uploading = useUploading();
  useEffect(() => {
    if (command.data) focusFirstIssue(element.current);
  }, [command.data]);

  const { template, stale, disabled, problem, written } = form;
  const step = template.steps[form.step];
  if (!step) return null;
  const last = form.step === template.steps.length - 1;
  const action = last ? template.submit : step.next;
  const values = { ...valueOf(form.drafts, step.id), ...unsaved };
  const shown = { ...form, drafts: { ...form.drafts, [step.id]: values } };
  // A required field that is still empty has nothing to confirm.
  const toConfirm = step.fields.filter(
    ({ name, required }) =>
      stale.includes(name) && !Object.hasOwn(unsaved, name) && !(required && isEmpty(valueOf(values, name))),
  );
  const sendEffect = outside ? 'send.outside' : 'send.effect';
  const cancelEffect = written.length > 0 ? 'cancel.afterWrites' : 'cancel.effect';
  const busy = (name: string) => command.isPending && command.variables.action === name;

  function next() {
    if (command.isPending || uploading) return;
    if (action?.kind !== 'chat' || action.confirmation === 'onSubmit') command.mutate({ action: 'next' });
    else
      command.mutate(
        { action: 'check' },
        { onSuccess: (checked) => setAsking(Object.keys(checked.issues).length === 0 ? 'next' : undefined) },
      );
  }

  return (
    <>
      <form
        ref={element}
        noValidate
        onSubmit={(event) => {
          event.preventDefault();
          next();
        }}
      >
        {step.description && <p className="faint">{step.description}</p>}
        {form.step > 0 && action && <Summary form={form} before={form.step} />}
        <FieldList
          {...services}
          fields={visibleFields(shown, step)}
          values={values}
          issues={issues}
          stale={toConfirm.map(({ name }) => name)}
          onChange={(name, value) => !busy('next') && change(name, value)}
          onConfirm={(field) => command.mutate({ action: 'confirmField', field })}
        />
        {written.includes(step.id) && <Note>{t('written')}</Note>}
        {disabled && <Note tone="warn">{t('disabled')}</Note>}
        <Problem error={(!asking && command.error) || save.error || problem} />
        <div className="item-actions">
          <p className="faint" role="status">
            {save.failureCount > 0 && waiting ? t('notSaved') : waiting ? t('saving') : form.revision > 0 && t('saved')}
          </p>
          <Button type="text" onClick={() => setAsking('cancel')}>
            {t('cancel.open')}
          </Button>
          {form.step > 0 && (
            <Button
              loading={busy('previous')}
              disabled={uploading}
              onClick={() => !command.isPending && command.mutate({ action: 'previous' })}
            >
              {t('previous')}
            </Button>
          )}
          <Button
            type="primary"
            htmlType="submit"
            // The second half of a double click must not fall on the next step's button.
            onClick={(event) => event.detail > 1 && event.preventDefault()}
            loading={busy('next') || busy('check')}
            disabled={uploading || (disabled && !!action)}
          >
            {action?.label ?? t('next')}
          </Button>
        </div>
      </form>
      {asking && (
        <FormDialog
          title={t(`${asking === 'next' ? 'send' : 'cancel'}.title`)}
          description={t(asking === 'next' ? sendEffect : cancelEffect)}
          submitText={asking === 'next' ? action?.label : t('cancel.confirm')}
          danger={asking === 'cancel'}
          submit={() => command.mutateAsync({ action: asking })}
          onClose={() => setAsking(undefined)}
        >
          {asking === 'next' && <Summary form={shown} before={form.step + 1} />}
        </FormDialog>
      )}
    </>
  );
}
