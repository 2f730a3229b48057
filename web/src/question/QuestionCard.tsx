import { useMutation, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { MessageCircleQuestion } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { api, type Schemas } from '../api/client';
import type { JsonRecord } from '../api/json';
import { queryClient } from '../api/queries';
import { Answers } from '../field/Answers';
import { FieldList } from '../field/FieldList';
import { focusFirstIssue } from '../field/model';
import { Sheet } from '../field/Sheet';
import { useLanguage } from '../i18n';
import { Badge, Note } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Loaded } from '../ui/states';
import { useQuestionText } from './text';

type Question = Schemas['QuestionView'];
type Command = Schemas['QuestionCommand'];

/** One of the assistant's questions. What the member types is saved as they go. */
export default function QuestionCard({ id }: { id: string }) {
  const t = useQuestionText();
  const params = { path: { id }, query: { locale: useLanguage() } };
  const queryKey = ['instance', id, params.query.locale];
  const query = useQuery({ queryKey, queryFn: () => api.get('/questions/{id}', { params }) });

  async function run(body: Command) {
    try {
      const question = await api.post('/questions/{id}', { params, body });
      await queryClient.cancelQueries({ queryKey });
      queryClient.setQueryData(queryKey, question);
      return question;
    } catch (error) {
      void query.refetch(); // another tab or the assistant may have ended it
      throw error;
    }
  }

  return (
    <Loaded query={query}>
      {(question) => (
        <Sheet
          icon={MessageCircleQuestion}
          title={question.title}
          state={<Badge tone={tones[question.state]}>{t(`state.${question.state}`)}</Badge>}
        >
          <p>{question.reason}</p>
          {question.state === 'pending' && <Asking question={question} run={run} />}
          {question.state === 'answered' && <Answers fields={question.fields} values={question.values} />}
          {question.quotes && (
            <Note tone="info">
              <p>{t('read')}</p>
              {question.quotes.map((quote, index) => (
                <p key={index} className="note-detail">
                  <q>{quote}</q>
                </p>
              ))}
            </Note>
          )}
        </Sheet>
      )}
    </Loaded>
  );
}

const tones = {
  pending: 'info',
  answered: 'good',
  cancelled: 'neutral',
  superseded: 'neutral',
  expired: 'neutral',
} as const;

const savingPause = 400;

function Asking({ question, run }: { question: Question; run: (command: Command) => Promise<Question> }) {
  const t = useQuestionText();
  const { fields, suggestion } = question;
  const form = useRef<HTMLFormElement>(null);
  const [unsaved, setUnsaved] = useState<JsonRecord>({});
  const values = { ...question.values, ...unsaved };
  // One scope runs them in order, so that no save arrives after the answer.
  const scope = { id: question.id };
  const command = useMutation({ scope, mutationFn: run });
  const { mutate: save, error: unsavable } = useMutation({
    scope,
    mutationFn: (changed: JsonRecord) => run({ action: 'save', values: changed }),
    onSuccess: (_, saved) =>
      setUnsaved((now) => Object.fromEntries(Object.entries(now).filter(([name, value]) => value !== saved[name]))),
  });
  useEffect(() => {
    if (Object.keys(unsaved).length === 0) return;
    const timer = setTimeout(() => save(unsaved), savingPause);
    return () => clearTimeout(timer);
  }, [unsaved, save]);

  const refused = command.data?.issues;
  useEffect(() => focusFirstIssue(form.current), [refused]);
  // An issue is about the value that was sent, and goes when that is changed.
  const issues = Object.entries(refused ?? {}).filter(([name]) => values[name] === command.variables?.values?.[name]);
  const act = (what: Command) => !command.isPending && command.mutate(what);

  return (
    <form
      ref={form}
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        act({ action: 'answer', values });
      }}
    >
      {question.description && <p className="faint">{question.description}</p>}
      <FieldList
        fields={fields}
        values={values}
        issues={Object.fromEntries(issues)}
        onChange={(name, value) => setUnsaved((now) => ({ ...now, [name]: value }))}
      />
      {suggestion && (
        <Note
          tone="info"
          action={(['decline', 'accept'] as const).map((action) => (
            <Button key={action} size="small" onClick={() => act({ action, suggestion: suggestion.id })}>
              {t(action)}
            </Button>
          ))}
        >
          <p>{t(`suggests.${suggestion.kind}`, { title: suggestion.title ?? '' })}</p>
          <p className="note-detail">{suggestion.reason}</p>
          <Answers fields={fields} values={suggestion.values} />
        </Note>
      )}
      <Problem error={command.error ?? unsavable} />
      <div className="item-actions">
        <p className="faint">{t('authorisesNothing')}</p>
        <Button onClick={() => act({ action: 'skip' })}>{t('skip')}</Button>
        <Button type="primary" htmlType="submit" loading={command.isPending}>
          {t('answer')}
        </Button>
      </div>
    </form>
  );
}
