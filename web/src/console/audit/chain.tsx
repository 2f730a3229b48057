import { useMutation } from '@tanstack/react-query';
import { api } from '../../api/client';
import { Note } from '../../ui/Note';
import { Problem } from '../../ui/Problem';
import { Time } from '../../ui/time';
import { useAuditText } from './text';

const fileOf = (seq: number) => `countersign-checkpoint-${seq}.txt`;

export function useChain() {
  const verify = useMutation({ mutationFn: () => api.post('/admin/audit/verify') });
  const checkpoint = useMutation({
    mutationFn: () => api.post('/admin/audit/checkpoint'),
    // The file is the signed note alone, which is what `audit verify --checkpoint` reads.
    onSuccess: ({ seq, note }) => {
      const href = `data:text/plain;charset=utf-8,${encodeURIComponent(note)}`;
      Object.assign(document.createElement('a'), { href, download: fileOf(seq) }).click();
    },
  });
  return { verify, checkpoint };
}

export function ChainNotes({ verify, checkpoint, exported }: ReturnType<typeof useChain> & { exported: boolean }) {
  const t = useAuditText();
  const report = verify.data;
  return (
    <div className="stack" role="status">
      <Problem error={verify.error ?? checkpoint.error} />
      {report?.damage && (
        <Note tone="bad">
          <strong>{t('broken', { seq: report.damage.seq })}</strong>
          <p className="note-detail" lang="en">
            Entry {report.damage.seq} {report.damage.reason}.
          </p>
          <p>{t('brokenHint')}</p>
        </Note>
      )}
      {report && !report.damage && (
        <Note tone="good">
          <strong>{t('whole')}</strong> {t('counted', { entries: report.entries, checkpoints: report.checkpoints })}
          {report.erased && <p>{t('erased', { entries: report.erased })}</p>}
          {report.restores?.map(({ seq, at }) => (
            <p key={seq}>
              {t('restored', { seq })} <Time at={at} style="second" />
            </p>
          ))}
        </Note>
      )}
      {exported && (
        <Note tone="info">
          <p>{t('exported')}</p>
          <code>countersign audit verify --export FILE --checkpoint FILE</code>
        </Note>
      )}
      {checkpoint.data && (
        <Note tone="info">
          <p>{t('kept', { seq: checkpoint.data.seq })}</p>
          <code>countersign audit verify --data DIR --checkpoint {fileOf(checkpoint.data.seq)}</code>
        </Note>
      )}
    </div>
  );
}
