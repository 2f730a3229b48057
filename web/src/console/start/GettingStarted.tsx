import { Checkbox } from 'antd';
import { Check } from 'lucide-react';
import { useState } from 'react';
import { Link, Navigate } from 'react-router';
import { Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Loaded, Loading } from '../../ui/states';
import { places, type Step, steps, useProgress } from './steps';
import { useStartText } from './text';
import './start.css';

const storageKey = 'countersign.checklist';

const isPutAway = () => localStorage.getItem(storageKey) !== null;

/** The console opens on the checklist until that is complete or has been put away. */
export function Landing() {
  return isPutAway() ? <Navigate to="/console/capabilities" replace /> : <ByProgress />;
}

function ByProgress() {
  const { data: done, isPending } = useProgress();
  if (isPending) return <Loading />;
  return <Navigate to={steps.every((step) => done?.[step]) ? '/console/capabilities' : '/console/start'} replace />;
}

export function GettingStarted() {
  const t = useStartText();
  const [putAway, setPutAway] = useState(isPutAway);
  function choose(away: boolean) {
    if (away) localStorage.setItem(storageKey, 'away');
    else localStorage.removeItem(storageKey);
    setPutAway(away);
  }
  return (
    <Page title={t('title')} description={t('description')}>
      <Loaded query={useProgress()}>{(done) => <Checklist done={done} />}</Loaded>
      <Checkbox checked={putAway} onChange={({ target }) => choose(target.checked)}>
        {t('putAway')}
      </Checkbox>
    </Page>
  );
}

function Checklist({ done }: { done: Record<Step, boolean> }) {
  const t = useStartText();
  const next = steps.find((step) => !done[step]);
  return (
    <>
      <ol className="checklist sheet" aria-label={t('title')}>
        {steps.map((step, index) => (
          <li key={step} data-done={done[step]} aria-current={step === next && 'step'}>
            <span className="checklist-mark">
              {done[step] ? <Check role="img" aria-hidden={false} aria-label={t('done')} /> : index + 1}
            </span>
            <div>
              <Link to={`/console/${places[step]}`}>{t(`steps.${step}.title`)}</Link>
              {!done[step] && <p>{t(`steps.${step}.how`)}</p>}
            </div>
          </li>
        ))}
      </ol>
      {!next && (
        <Note tone="good" action={<Link to="/console/settings">{t('export')}</Link>}>
          {t('complete')}
        </Note>
      )}
    </>
  );
}
