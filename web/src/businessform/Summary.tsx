import { Answers } from '../field/Answers';
import { valueOf } from '../field/model';
import { Fields, Value } from '../ui/Value';
import { servicesOf, type View, visibleFields } from './queries';
import { useBusinessFormText } from './text';

/**
 * The answers of the steps before one, and what its operation takes from earlier results.
 * A click can apply an operation because this displays all that the step's own fields do not.
 */
export function Summary({ form, before }: { form: View; before: number }) {
  const t = useBusinessFormText();
  const { id, template, drafts, carried } = form;
  return (
    <div className="business-form-summary" role="group" aria-label={t('summary')}>
      {template.steps.slice(0, before).map((step) => (
        <div key={step.id}>
          {template.steps.length > 1 && <h3>{step.title}</h3>}
          <Answers
            fields={visibleFields(form, step)}
            values={valueOf(drafts, step.id)}
            fileUrl={servicesOf(id).fileUrl}
          />
        </div>
      ))}
      {carried.length > 0 && (
        <div>
          <h3>{t('carried')}</h3>
          <Fields fields={carried.map(({ label, value }) => ({ label, value: <Value whole value={value} /> }))} />
        </div>
      )}
    </div>
  );
}
