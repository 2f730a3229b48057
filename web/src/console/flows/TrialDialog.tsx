import { useMutation, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { api } from '../../api/client';
import type { JsonRecord } from '../../api/json';
import { StepLine } from '../../flow/StepLine';
import { SchemaForm } from '../../form/SchemaForm';
import { Dialog } from '../../ui/Dialog';
import { Problem } from '../../ui/Problem';
import { Result } from '../../ui/Result';
import { Loaded } from '../../ui/states';
import { useEditorText } from './text';

/** Tries a flow as it stands in the editor, saved or not. */
export function TrialDialog({ text, onClose }: { text: string; onClose: () => void }) {
  const t = useEditorText();
  const checked = useQuery({
    queryKey: ['flow-check', text],
    queryFn: () => api.post('/admin/flow-checks', { body: { text } }),
  });
  const trial = useMutation({
    mutationFn: (input: JsonRecord) => api.post('/admin/flow-trials', { body: { text, input } }),
  });
  return (
    <Dialog title={t('trial.title')} width={760} onCancel={onClose}>
      <div className="stack">
        <p className="faint">{t('trial.description')}</p>
        <Loaded query={checked}>
          {({ inputSchema }) => (
            <SchemaForm schema={inputSchema} onSubmit={(input) => trial.mutate(input)}>
              <div>
                <Button type="primary" htmlType="submit" loading={trial.isPending}>
                  {t('trial.start')}
                </Button>
              </div>
            </SchemaForm>
          )}
        </Loaded>
        <ol className="flow-steps" aria-live="polite">
          {trial.data?.steps.map((step, index) => (
            <StepLine key={index} step={step}>
              {step.result !== undefined && <Result value={step.result} />}
              {step.state !== 'done' && step.arguments && (
                <>
                  <p className="faint">{t('trial.would')}</p>
                  <Result value={step.arguments} />
                </>
              )}
              {step.asks && <p className="faint">{t('trial.asks')}</p>}
            </StepLine>
          ))}
        </ol>
        <Problem error={trial.error ?? trial.data?.problem} />
      </div>
    </Dialog>
  );
}
