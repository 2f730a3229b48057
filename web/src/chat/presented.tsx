import { CircleCheck } from 'lucide-react';
import { type ComponentType, lazy, Suspense } from 'react';
import type { Schemas } from '../api/client';
import { Loading } from '../ui/states';
import { useChatText } from './text';

type Kind = Schemas['EventPresented']['kind'];

/** What draws each kind of instance. They are loaded on demand, with `lazy`. */
const views: Record<Kind, ComponentType<{ id: string }>> = {
  form: lazy(() => import('../businessform/FormCard')),
  ui: lazy(() => import('../collection/CollectionCard')),
  input: lazy(() => import('../question/QuestionCard')),
};

export function Presented({ event }: { event: Schemas['EventPresented'] }) {
  const View = views[event.kind];
  return (
    <Suspense fallback={<Loading />}>
      <View id={event.instance} />
    </Suspense>
  );
}

/** What the member sent, which is also their receipt. */
export function Submitted({ event }: { event: Schemas['EventSubmission'] }) {
  const t = useChatText();
  return (
    <div className="said">
      <span className="unseen">{t('you')}: </span>
      {event.text}
      <p className="faint">
        <CircleCheck /> {t('submitted')}
      </p>
    </div>
  );
}
