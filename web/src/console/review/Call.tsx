import { Button } from 'antd';
import { Pencil } from 'lucide-react';
import { useState } from 'react';
import { isRecord, toText } from '../../api/json';
import { Badge } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { RawJson } from '../../ui/Result';
import { Operation } from '../capabilities/badges';
import type { Detail } from '../capabilities/queries';
import { useConnection } from '../connections/queries';
import { DefinitionEditor } from '../definition/DefinitionEditor';
import { Fold } from '../kit/Fold';
import { useConsoleText } from '../text';
import { argumentsOf } from './schema';
import { useReviewText } from './text';

const argumentsShown = 8;

export function Call({ capability }: { capability: Detail }) {
  const t = useReviewText();
  const shared = useConsoleText();
  const [editing, setEditing] = useState(false);
  const { template, inputSchema, description } = capability.definition;
  const fields = argumentsOf(capability);
  return (
    <Section
      title={t('call.title')}
      description={t('call.description')}
      actions={
        <Button size="small" icon={<Pencil />} onClick={() => setEditing(true)}>
          {shared('edit')}
        </Button>
      }
    >
      <div className="request">
        {isRecord(template) && 'path' in template && (
          <Operation>{`${toText(template.method)} ${toText(template.path)}`}</Operation>
        )}
        <code className="faint">{useConnection(capability.connection)?.baseUrl}</code>
      </div>
      {description && <p className="clamped">{description}</p>}
      <ul className="lines arguments">
        {fields.slice(0, argumentsShown).map(({ name, required, shape }) => (
          <li key={name}>
            <code>{name}</code>
            <span className="faint clipped">{shape.title ?? shape.description}</span>
            {required && <Badge>{t('call.required')}</Badge>}
          </li>
        ))}
        {fields.length === 0 && <li className="faint">{t('call.noArguments')}</li>}
        {fields.length > argumentsShown && (
          <li className="faint">{t('call.more', { count: fields.length - argumentsShown })}</li>
        )}
      </ul>
      <div>
        <Fold summary={t('call.template')}>
          <RawJson value={template} />
        </Fold>
        <Fold summary={t('call.schema')}>
          <RawJson value={inputSchema} />
        </Fold>
      </div>
      {editing && <DefinitionEditor capability={capability} onClose={() => setEditing(false)} />}
    </Section>
  );
}
