import { Form } from 'antd';
import { FileUp } from 'lucide-react';
import { useState } from 'react';
import { api, type Schemas } from '../../api/client';
import { queryClient } from '../../api/queries';
import { ChosenFiles } from '../../knowledge/Attachments';
import { encode, readableFiles, takeFiles, withFiles } from '../../knowledge/files';
import { FormDialog } from '../../ui/FormDialog';
import { Note } from '../../ui/Note';
import { RolesSelect } from '../kit/fields';
import { useDocumentText } from './text';
import '../import/import.css';

export function Upload({ existing, onClose }: { existing: Schemas['Document'][]; onClose: () => void }) {
  const t = useDocumentText();
  const [files, setFiles] = useState<File[]>([]);
  const [known] = useState(existing);
  const replaced = files.filter(({ name }) => known.some((d) => d.name === name && d.state !== 'failed'));

  // A file leaves the list once it is in, so that after a refusal only the rest are sent again.
  async function upload({ roles }: { roles?: string[] }) {
    if (files.length === 0) throw new Error(t('upload.nothing'));
    try {
      for (const file of files) {
        for (const encoded of await encode([file]))
          await api.post('/admin/documents', { body: { ...encoded, roles, replace: replaced.includes(file) } });
        setFiles((left) => left.filter((other) => other !== file));
      }
    } finally {
      await queryClient.invalidateQueries();
    }
  }

  return (
    <FormDialog title={t('upload.open')} submitText={t('upload.submit')} submit={upload} onClose={onClose}>
      <Form.Item extra={t('upload.hint')}>
        <label className="drop">
          <FileUp />
          {t('upload.drop')}
          <input
            type="file"
            multiple
            accept={readableFiles}
            onChange={({ target }) => setFiles(withFiles(files, takeFiles(target)))}
          />
        </label>
        <ChosenFiles files={files} onChange={setFiles} />
      </Form.Item>
      <Form.Item name="roles" label={t('roles')} extra={t('rolesHint')}>
        <RolesSelect />
      </Form.Item>
      {replaced.length > 0 && (
        <Note tone="warn">{t('upload.replaces', { names: replaced.map(({ name }) => name).join(', ') })}</Note>
      )}
    </FormDialog>
  );
}
