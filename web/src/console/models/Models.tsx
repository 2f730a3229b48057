import { useMutation, useQuery } from '@tanstack/react-query';
import { Button } from 'antd';
import { Cpu, Stethoscope } from 'lucide-react';
import { api, type Schemas } from '../../api/client';
import { Badge } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { Tile, TilePage } from '../kit/Tiles';
import { Embeddings } from './Embeddings';
import { ModelEditor } from './ModelEditor';
import { SelfTest } from './SelfTest';
import { useModelText } from './text';
import './models.css';

type Model = Schemas['Model'];

export function Models() {
  const t = useModelText();
  const models = useQuery({ queryKey: ['admin', 'models'], queryFn: () => api.get('/admin/models') });
  return (
    <TilePage
      words={(key) => t(key)}
      icon={Cpu}
      query={models}
      tile={(model, edit) => <ModelTile model={model} isDefault={model.code === models.data?.default} onEdit={edit} />}
      editor={(model, close) => <ModelEditor model={model} all={models.data?.items ?? []} onClose={close} />}
    >
      <Embeddings />
    </TilePage>
  );
}

function ModelTile({ model, isDefault, onEdit }: { model: Model; isDefault: boolean; onEdit: () => void }) {
  const t = useModelText();
  const { code, fallback } = model;
  const test = useMutation({ mutationFn: () => api.post('/admin/models/{code}/test', { params: { path: { code } } }) });
  const actions = (
    <Button icon={<Stethoscope />} loading={test.isPending} onClick={() => test.mutate()}>
      {t('test.run')}
    </Button>
  );
  return (
    <Tile title={model.model} address={model.baseUrl} code={code} actions={actions} test={test} onEdit={onEdit}>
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
    </Tile>
  );
}
