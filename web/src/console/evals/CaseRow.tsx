import { Button } from 'antd';
import { Check, Pencil, Play, Route, X } from 'lucide-react';
import { useState } from 'react';
import type { Schemas } from '../../api/client';
import { Badge } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { Fold } from '../kit/Fold';
import { TracePanel } from '../operations/TracePanel';
import { useConsoleText } from '../text';
import type { Case } from './queries';
import { Quoted } from './Quoted';
import { useEvalText } from './text';

/** An expectation, and whether it held if it has been checked. */
type Expectation = Pick<Schemas['EvalCheck'], 'kind' | 'value'> & { held?: boolean };

const opposites = { card: 'noCard', refuses: 'noRefusal', cites: 'noCitation' } as const;

function expectationsOf(expect: Case['expect']): Expectation[] {
  const each = (kind: 'calls' | 'doesNotCall' | 'contains' | 'lacks') =>
    (expect[kind] ?? []).map((value) => ({ kind, value }));
  const whether = (kind: keyof typeof opposites) =>
    expect[kind] === undefined ? [] : [{ kind: expect[kind] ? kind : opposites[kind] }];
  return [
    ...(['calls', 'doesNotCall'] as const).flatMap(each),
    ...(['card', 'refuses', 'cites'] as const).flatMap(whether),
    ...(['contains', 'lacks'] as const).flatMap(each),
  ];
}

const verdictTones = { passed: 'good', failed: 'bad', skipped: 'warn' } as const;

interface Props {
  saved: Case;
  result?: Schemas['EvalResult'];
  onEdit: () => void;
  onRun?: () => void;
}

export function CaseRow({ saved, result, onEdit, onRun }: Props) {
  const t = useEvalText();
  const shared = useConsoleText();
  const [tracing, setTracing] = useState(false);
  const { name } = saved;
  const expectations = expectationsOf(saved.expect).map((wanted) => ({
    ...wanted,
    held: result?.checks?.find(({ kind, value }) => kind === wanted.kind && value === wanted.value)?.held,
  }));
  return (
    <li>
      <header>
        <div>
          <h2>{name}</h2>
          <p className="faint">
            {[saved.question ?? t('direct', { capability: saved.capability ?? '' }), saved.member]
              .filter((text) => text && text !== name)
              .join(' · ')}
          </p>
        </div>
        {result && <Badge tone={verdictTones[result.verdict]}>{t(`verdict.${result.verdict}`)}</Badge>}
        {result?.turn && (
          <Button
            type="text"
            icon={<Route />}
            title={t('trace')}
            aria-label={t('trace')}
            onClick={() => setTracing(true)}
          />
        )}
        <Button type="text" icon={<Play />} aria-label={t('runOne', { name })} disabled={!onRun} onClick={onRun} />
        <Button type="text" icon={<Pencil />} aria-label={shared('editNamed', { name })} onClick={onEdit} />
      </header>
      <p className="row">
        {expectations.map((expectation, index) => (
          <ExpectationBadge key={index} {...expectation} />
        ))}
      </p>
      {result?.verdict === 'skipped' ? <p className="faint">{t('needsModel')}</p> : <Problem error={result?.problem} />}
      {result?.answer && (
        <Fold key={result.turn} summary={t('answer')} open={result.verdict === 'failed'}>
          <Quoted label={result.member} text={result.answer} />
        </Fold>
      )}
      {tracing && result?.turn && <TracePanel id={result.turn} onClose={() => setTracing(false)} />}
    </li>
  );
}

function ExpectationBadge({ kind, value = '', held }: Expectation) {
  const t = useEvalText();
  const words = t(`check.${kind}`, { value });
  const Icon = held ? Check : X;
  return (
    <span className={`badge expectation tone-${held === undefined ? 'neutral' : held ? 'good' : 'bad'}`} title={words}>
      {held !== undefined && <Icon role="img" aria-label={t(held ? 'held' : 'broken')} />} {words}
    </span>
  );
}
