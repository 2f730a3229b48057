import { useMutation } from '@tanstack/react-query';
import { Button, Input } from 'antd';
import { Sparkles } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { useAgentText } from './text';

type Recommendation = Schemas['Recommendation'];

/** Fills in a new agent from a sentence. */
export function Describe({ onDraft }: { onDraft: (draft: Recommendation, sentence: string) => void }) {
  const t = useAgentText();
  const [sentence, setSentence] = useState('');
  const recommend = useMutation({
    mutationFn: (sentence: string) => api.post('/admin/recommendations', { body: { sentence } }),
    onSuccess: onDraft,
  });
  return (
    <Section title={t('describe.title')} description={t('describe.description')}>
      <form
        className="filters"
        onSubmit={(event) => {
          event.preventDefault();
          recommend.mutate(sentence.trim());
        }}
      >
        <Input
          className="search"
          aria-label={t('describe.title')}
          placeholder={t('describe.example')}
          maxLength={2000}
          value={sentence}
          onChange={({ target }) => setSentence(target.value)}
        />
        <Button htmlType="submit" icon={<Sparkles />} disabled={!sentence.trim()} loading={recommend.isPending}>
          {t('describe.run')}
        </Button>
      </form>
      <Problem error={recommend.error} />
      <div role="status" className="stack">
        {recommend.data && <Outcome {...recommend.data} />}
      </div>
    </Section>
  );
}

function Outcome({ skills, capabilities, model, problem }: Recommendation) {
  const t = useAgentText();
  return (
    <>
      <Problem error={problem} tone="warn" />
      {skills.length + capabilities.length === 0 ? (
        <Note tone="warn">{t('describe.nothing')}</Note>
      ) : (
        <Note tone="info">{model ? t('describe.byModel', { model }) : t('describe.bySearch')}</Note>
      )}
    </>
  );
}
