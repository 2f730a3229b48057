import { useMutation, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { Cpu, Pencil, Plus, Stethoscope } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { Badge } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Empty, Loaded } from '../../ui/states';
import { useConsoleText } from '../text';
import { Embeddings } from './Embeddings';
import { ModelEditor } from './ModelEditor';
import { SelfTest } from './SelfTest';
import { useModelText } from './text';
import './models.css';

type Model = Schemas['Model'];

export function Models() {
  const t = useModelText();
  const models = useQuery({ queryKey: ['admin', 'models'], queryFn: () => api.get('/admin/models') });
  const [editing, setEditing] = useState<Model | 'new'>();
  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        <Button type="primary" icon={<Plus />} disabled={!models.data} onClick={() => setEditing('new')}>
          {t('add')}
        </Button>
      }
    >
      <Loaded query={models}>
        {({ items, default: usual }) => (
          <>
            {items.length === 0 && (
              <Empty icon={Cpu} title={t('none')}>
                {t('noneHint')}
              </Empty>
            )}
            <div className="tiles">
              {items.map((model) => (
                <Tile
                  key={model.code}
                  model={model}
                  isDefault={model.code === usual}
                  onEdit={() => setEditing(model)}
                />
              ))}
            </div>
            {editing && (
              <ModelEditor
                model={editing === 'new' ? undefined : editing}
                all={items}
                onClose={() => setEditing(undefined)}
              />
            )}
          </>
        )}
      </Loaded>
      <Embeddings />
    </Page>
  );
}

function Tile({ model, isDefault, onEdit }: { model: Model; isDefault: boolean; onEdit: () => void }) {
  const t = useModelText();
  const shared = useConsoleText();
  const { code, fallback } = model;
  const test = useMutation({ mutationFn: () => api.post('/admin/models/{code}/test', { params: { path: { code } } }) });
  return (
    <section className="tile sheet" aria-label={code}>
      <header>
        <h2>{model.model}</h2>
        <code className="chip">{code}</code>
      </header>
      <code className="faint">{model.baseUrl}</code>
      <div className="row">
        {isDefault && <Badge tone="good">{t('default')}</Badge>}
        <Badge>{t(model.protocol)}</Badge>
        <Badge>{t(model.hasKey ? 'keyStored' : 'noKey')}</Badge>
        {fallback && <Badge tone="info">{t('fallsBack', { code: fallback })}</Badge>}
      </div>
      <div role="status" className="stack">
        {test.isPending && <p className="faint">{t('test.running')}</p>}
        {test.data && <SelfTest verdict={test.data} />}
      </div>
      <Problem error={test.error} />
      <footer className="row">
        <Button icon={<Stethoscope />} loading={test.isPending} onClick={() => test.mutate()}>
          {t('test.run')}
        </Button>
        <Button
          type="text"
          className="pushed"
          icon={<Pencil />}
          onClick={() => {
            test.reset(); // a verdict is about the model as it was
            onEdit();
          }}
        >
          {shared('edit')}
        </Button>
      </footer>
    </section>
  );
}
