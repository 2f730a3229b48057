import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Button, Checkbox, Select } from 'antd';
import { ArrowRight } from 'lucide-react';
import { useState } from 'react';
import { useNavigate } from 'react-router';
import { api, type Schemas } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { Loaded } from '../../ui/states';
import { useCommonText } from '../../ui/text';
import { type Connection, nameOf } from '../connections/queries';
import { useChange } from '../kit/change';
import { Labelled, sameOrigin, Words } from '../kit/fields';
import { Panel } from '../kit/Panel';
import { ModulePicker } from '../vendors/ModulePicker';
import { Report } from './Report';
import { type Source, SourcePicker } from './SourcePicker';
import { useImportText } from './text';
import './import.css';

type Part = Pick<Schemas['ImportRequest'], 'tags' | 'pathPrefixes' | 'partial'>;

export function Import({ connection, onClose }: { connection: Connection; onClose: () => void }) {
  const t = useImportText();
  const common = useCommonText();
  const navigate = useNavigate();
  const [source, setSource] = useState<Source>();
  const [part, setPart] = useState<Part>({});
  const send = (dryRun: boolean) =>
    api.post('/admin/connections/{code}/import', {
      params: { path: { code: connection.code } },
      body: { ...source?.request, ...part, dryRun },
    });

  const trial = useQuery({
    queryKey: ['import', source?.id, part],
    queryFn: () => send(true),
    enabled: !!source,
    staleTime: 'static',
    gcTime: 0,
    placeholderData: (previous, query) => (query?.queryKey[1] === source?.id ? keepPreviousData(previous) : undefined),
  });
  const run = useChange(() => send(false));
  const report = run.data ?? trial.data;
  const count = report ? report.added.length + report.changed.length + report.refreshed.length + report.gone.length : 0;

  function startAgain() {
    setSource(undefined);
    setPart({});
    run.reset();
  }

  const footer = source && (
    <>
      <Problem error={run.error} />
      <div className="row">
        <Button type="text" disabled={run.isPending} onClick={startAgain}>
          {t('another')}
        </Button>
        <Button className="pushed" onClick={onClose}>
          {common(run.isSuccess ? 'close' : 'cancel')}
        </Button>
        {run.isSuccess ? (
          <Button
            type="primary"
            icon={<ArrowRight />}
            iconPlacement="end"
            onClick={() => void navigate(`/console/capabilities?connection=${connection.code}&status=pending`)}
          >
            {t('review')}
          </Button>
        ) : (
          report && (
            <Button
              type="primary"
              disabled={count === 0}
              loading={trial.isFetching || run.isPending}
              onClick={() => run.mutate()}
            >
              {count === 0 ? t('nothing') : t('run', { count })}
            </Button>
          )
        )}
      </div>
    </>
  );

  return (
    <Panel wide title={t('title', { name: nameOf(connection) })} footer={footer} onClose={onClose}>
      <div hidden={!!source}>
        {connection.adapter === 'ruoyi' && <ModulePicker onChoose={setSource} />}
        <SourcePicker onChoose={setSource} />
      </div>
      {source && (
        <div className="sections">
          <div>
            <h2>{report?.title}</h2>
            <code className="faint value">{source.name}</code>
          </div>
          <Loaded query={{ ...trial, data: report }}>
            {(report) => (
              <>
                <div role="status">
                  <Note tone={run.isSuccess ? 'good' : 'info'}>{t(run.isSuccess ? 'imported' : 'dryRun')}</Note>
                </div>
                {URL.canParse(report.baseUrl) && !sameOrigin(report.baseUrl, connection.baseUrl) && (
                  <Note>{t('elsewhere', { stated: report.baseUrl, address: connection.baseUrl })}</Note>
                )}
                {!run.isSuccess && !source.request.module && (
                  <PartFields tags={report.tags} part={part} onChange={setPart} />
                )}
                {!run.isSuccess && (report.gone.length > 0 || part.partial !== undefined) && (
                  <Checkbox
                    checked={part.partial}
                    onChange={({ target }) => setPart({ ...part, partial: target.checked })}
                  >
                    {t('partial')}
                  </Checkbox>
                )}
                <Report report={report} busy={trial.isFetching} />
              </>
            )}
          </Loaded>
        </div>
      )}
    </Panel>
  );
}

function PartFields({ tags, part, onChange }: { tags: Schemas['Tag'][]; part: Part; onChange: (part: Part) => void }) {
  const t = useImportText();
  return (
    <div className="pair">
      <Labelled label={t('tags')}>
        <Select
          mode="multiple"
          allowClear
          placeholder={t('allTags')}
          options={tags.map(({ name, operations }) => ({ value: name, label: `${name} (${operations})` }))}
          value={part.tags}
          onChange={(tags) => onChange({ ...part, tags })}
        />
      </Labelled>
      <Labelled label={t('prefixes')}>
        <Words
          placeholder={t('allPaths')}
          value={part.pathPrefixes}
          onChange={(pathPrefixes) => onChange({ ...part, pathPrefixes })}
        />
      </Labelled>
    </div>
  );
}
