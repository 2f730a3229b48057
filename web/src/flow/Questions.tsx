import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { type ReactNode, useState } from 'react';
import { api } from '../api/client';
import type { JsonRecord } from '../api/json';
import { SchemaForm } from '../form/SchemaForm';
import { Problem } from '../ui/Problem';
import { refreshRun, type Run } from './queries';
import { useFlowText } from './text';

/** Asks for the arguments that a run lacks, a step at a time, or only for leave to go on. */
export default function Questions({ run, stop }: { run: Run; stop: ReactNode }) {
  const t = useFlowText();
  const { id, revision, questions = [] } = run;
  const [given, setGiven] = useState<JsonRecord[]>([]);
  const answer = useMutation({
    mutationFn: (all: JsonRecord[]) =>
      api.post('/flow-runs/{id}/answer', { params: { path: { id } }, body: { revision, arguments: all } }),
    async onSettled() {
      await refreshRun(id);
      setGiven([]);
    },
  });
  const question = questions[given.length];

  function submit(all: JsonRecord[]) {
    if (all.length < questions.length) setGiven(all);
    else if (!answer.isPending) answer.mutate(all);
  }

  const foot = (
    <>
      <Problem error={answer.error ?? run.problem} />
      <div className="item-actions">
        {stop}
        <Button
          type="primary"
          htmlType="submit"
          loading={answer.isPending}
          onClick={question ? undefined : () => submit([])}
        >
          {t('goOn')}
        </Button>
      </div>
    </>
  );
  if (!question) return foot;
  return (
    <>
      <p className="faint">{t('asks', { title: question.title })}</p>
      <SchemaForm key={question.step} schema={question.schema} onSubmit={(value) => submit([...given, value])}>
        {foot}
      </SchemaForm>
    </>
  );
}
