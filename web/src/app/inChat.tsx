// What a conversation shows of the app beside it.
import { Button } from 'antd';
import { AppWindow, Eye, EyeOff } from 'lucide-react';
import { useEffect, useState } from 'react';
import type { Schemas } from '../api/client';
import { isRecord, toJson, toText } from '../api/json';
import { Note } from '../ui/Note';
import { changePanel, useApps, usePanel } from './panel';
import { appIdOf } from './references';
import { useAppText } from './text';
import './app.css';

type Selection = Pick<Schemas['AppSelected'], 'id' | 'fields'>[];

function useSelectionWords() {
  const t = useAppText();
  return (selection: Selection = []) => {
    const [first] = selection;
    if (selection.length > 1) return t('selected', { count: selection.length });
    return first && toText(first.fields?.name ?? first.fields?.title ?? first.id);
  };
}

/** Says what the assistant will be told with the next message, and lets the member withhold it. */
export function Beside() {
  const t = useAppText();
  const words = useSelectionWords();
  const { path, presence, withheld = false } = usePanel();
  const app = useApps().data?.find(({ id }) => path !== undefined && id === appIdOf(path));
  if (!app) return null;
  const parts = withheld ? [t('withheld')] : [words(presence?.selection), presence?.form && t('formOpen')];
  return (
    <div className="app-beside" role="group" aria-label={t('beside')}>
      <button className="bare" onClick={() => changePanel({ inFront: true })}>
        <AppWindow />
        <span className="clipped">{[app.name, ...parts].filter(Boolean).join(' · ')}</span>
      </button>
      {presence && (
        <Button
          type="text"
          size="small"
          icon={withheld ? <EyeOff /> : <Eye />}
          aria-label={t('share')}
          aria-pressed={!withheld}
          title={t('share')}
          onClick={() => changePanel({ withheld: !withheld })}
        />
      )}
    </div>
  );
}

/** What the assistant was told with a message. */
export function SightLine({ sight }: { sight: Schemas['AppSight'] }) {
  const words = useSelectionWords();
  return (
    <p className="faint app-sight">
      <AppWindow /> {[sight.name, words(sight.selection)].filter(Boolean).join(' · ')}
    </p>
  );
}

/** The fills that have gone to a page unasked, which must not overwrite the member's later typing. */
const delivered = new Set<string>();

export function FillNote({ event: { fill, title, turn, seq } }: { event: Schemas['EventFill'] }) {
  const t = useAppText();
  const { presence, tell, turn: ownTurn } = usePanel();
  const [sentByHand, setSentByHand] = useState(false);
  const key = `${turn}.${seq}`;
  const { form } = presence ?? {};
  const fits = presence?.app === fill.app && form?.op === fill.op && form.id === fill.id;
  const text = toJson({ op: fill.op, values: fill.values });
  useEffect(() => {
    if (turn !== ownTurn || delivered.has(key)) return;
    delivered.add(key);
    if (fits) tell?.('fill', text);
  }, [turn, ownTurn, key, fits, tell, text]);
  function fillAgain() {
    tell?.('fill', text);
    setSentByHand(true);
    changePanel({ inFront: true });
  }
  const again = fits && (
    <Button size="small" onClick={fillAgain}>
      {t(sentByHand || turn === ownTurn ? 'fill.again' : 'fill.now')}
    </Button>
  );
  return (
    <Note tone="info" action={again}>
      <p>{t('fill.title', { title, count: isRecord(fill.values) ? Object.keys(fill.values).length : 0 })}</p>
      <p className="note-detail">{t(fits ? 'fill.notSaved' : 'fill.closed')}</p>
    </Note>
  );
}
