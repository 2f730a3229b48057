import { Button, Upload } from 'antd';
import { CircleCheck, CircleX, FileUp } from 'lucide-react';
import { api, type Schemas } from '../../api/client';
import { parseJson } from '../../api/json';
import { Note } from '../../ui/Note';
import { Section } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Time } from '../../ui/time';
import { useChange } from '../kit/change';
import { Fold } from '../kit/Fold';
import { Level } from './parts';
import { useAppsText } from './text';

export function Proof({ app: { id, proved, claimed, proof } }: { app: Schemas['AppDetail'] }) {
  const t = useAppsText();
  const upload = useChange(async (file: File) => {
    const body = await file
      .text()
      .then(parseJson)
      .catch(() => Promise.reject(new Error(t('proof.unreadable', { name: file.name }))));
    return api.put('/admin/apps/{id}/proof', { params: { path: { id } }, body: body as Schemas['K3Report'] });
  });
  const choose = (
    <Upload
      accept=".json"
      showUploadList={false}
      beforeUpload={(file) => {
        upload.mutate(file);
        return false;
      }}
    >
      <Button icon={<FileUp />} loading={upload.isPending}>
        {t('proof.upload')}
      </Button>
    </Upload>
  );
  const checks = proof?.checks ?? [];
  const passed = checks.filter(({ passed }) => passed).length;
  return (
    <Section title={t('proof.level')} description={t('proof.description')} actions={choose}>
      <div className="row">
        <Level proved={proved} />
        {proof && (
          <span className="faint">
            <Time at={proof.testedAt} />
          </span>
        )}
      </div>
      <Problem error={upload.error} />
      {claimed > (proved ?? -1) && (
        <Note tone="warn">
          <p>{t('proof.claimed', { level: claimed })}</p>
          <p className="note-detail">
            <code>countersign app test URL --json &gt; report.json</code>
          </p>
        </Note>
      )}
      {proof && (
        <Fold summary={t('proof.checks', { passed, count: checks.length })} open={passed < checks.length}>
          <ul className="lines">
            {checks.map(({ id, level, title, passed, detail }) => (
              <li key={id} className="app-check" data-passed={passed}>
                {passed ? <CircleCheck /> : <CircleX />}
                <span className="unseen">{t(passed ? 'proof.passed' : 'proof.notPassed')}</span>
                <code>L{level}</code>
                <div lang="en">
                  {title}
                  {detail && <p className="faint">{detail}</p>}
                </div>
              </li>
            ))}
          </ul>
        </Fold>
      )}
    </Section>
  );
}
