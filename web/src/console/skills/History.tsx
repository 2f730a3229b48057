import { useQuery } from '@tanstack/react-query';
import { Button, Segmented } from 'antd';
import { useState } from 'react';
import { useEntryWords } from '../../activity/words';
import { allPages, api } from '../../api/client';
import { Badge } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { Time } from '../../ui/time';
import { Panel } from '../kit/Panel';
import { useConsentedChange } from './consent';
import { compareLines, type Line } from './lines';
import { useSkillText } from './text';

export function History({ code, onRestored }: { code: string; onRestored: () => void }) {
  const t = useSkillText();
  const words = useEntryWords();
  const [shown, setShown] = useState<number>();
  const revisions = useQuery({
    queryKey: ['admin', 'revisions', code],
    queryFn: () =>
      allPages((query) => api.get('/admin/skills/{code}/revisions', { params: { path: { code }, query } })),
  });
  const latest = revisions.data?.items[0]?.number ?? 0;
  return (
    <Section title={t('history.title')} description={t('history.description')}>
      <Loaded query={revisions}>
        {({ items }) => (
          <ul className="lines chosen">
            {items.map(({ number, member, door, savedAt }) => (
              <li key={number}>
                <Button type="link" size="small" onClick={() => setShown(number)}>
                  {t('history.revision', { number })}
                </Button>
                <span className="grows clipped faint">
                  <Time at={savedAt} /> · {member ?? words.door(door)}
                </span>
                {number === latest && <Badge tone="good">{t('history.current')}</Badge>}
              </li>
            ))}
          </ul>
        )}
      </Loaded>
      {shown && (
        <Revision
          code={code}
          number={shown}
          latest={latest}
          onClose={() => setShown(undefined)}
          onRestored={onRestored}
        />
      )}
    </Section>
  );
}

/** A revision's SKILL.md, and a line for each of its other files. There is nothing before the first. */
async function textOf(code: string, number: number) {
  if (number === 0) return '';
  const { markdown, skill } = await api.get('/admin/skills/{code}/revisions/{number}', {
    params: { path: { code, number } },
  });
  const steps = skill.flow ? `\n▸ flow.json\n${skill.flow}` : '';
  return (
    markdown + steps + (skill.files ?? []).map(({ path, digest }) => `\n▸ ${path} (${digest.slice(0, 8)})`).join('')
  );
}

interface RevisionProps {
  code: string;
  number: number;
  latest: number;
  onClose: () => void;
  onRestored: () => void;
}

function Revision({ code, number, latest, onClose, onRestored }: RevisionProps) {
  const t = useSkillText();
  const [from, setFrom] = useState(number - 1);
  const difference = useQuery({
    queryKey: ['admin', 'revisions', code, from, number],
    queryFn: async () => compareLines(...(await Promise.all([textOf(code, from), textOf(code, number)]))),
  });
  const restore = useConsentedChange(
    (query) =>
      api.post('/admin/skills/{code}/revisions/{number}/restore', { params: { path: { code, number }, query } }),
    () => {
      onRestored();
      onClose();
    },
  );
  const footer = (
    <>
      <Problem error={restore.error} />
      <div className="row">
        <span className="faint">{t('history.restoreHint')}</span>
        <Button className="pushed" type="primary" loading={restore.isPending} onClick={restore.run}>
          {t('history.restore')}
        </Button>
      </div>
      {restore.dialog}
    </>
  );
  return (
    <Panel wide title={t('history.revision', { number })} onClose={onClose} footer={number !== latest && footer}>
      <div className="sections">
        {number !== latest && (
          <Segmented
            block
            value={from}
            onChange={setFrom}
            options={[
              { value: number - 1, label: t('history.changed') },
              { value: latest, label: t('history.wouldChange') },
            ]}
          />
        )}
        <Loaded query={difference}>{(lines) => <Lines lines={lines} />}</Loaded>
      </div>
    </Panel>
  );
}

const elements = { kept: 'span', removed: 'del', added: 'ins' } as const;

function Lines({ lines }: { lines: Line[] }) {
  return (
    <pre className="changed-lines">
      {lines.map(({ change, text }, index) => {
        const Element = elements[change];
        return <Element key={index}>{text}</Element>;
      })}
    </pre>
  );
}
