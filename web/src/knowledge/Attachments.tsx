import { Button } from 'antd';
import { FileText, Paperclip, X } from 'lucide-react';
import { useRef } from 'react';
import { readableFiles, takeFiles } from './files';
import { useKnowledgeText } from './text';
import './knowledge.css';

export function AttachButton({ onChoose }: { onChoose: (files: File[]) => void }) {
  const t = useKnowledgeText();
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button
        type="text"
        icon={<Paperclip />}
        aria-label={t('attach')}
        title={t('attach')}
        onClick={() => input.current?.click()}
      />
      <input
        ref={input}
        hidden
        multiple
        type="file"
        accept={readableFiles}
        onChange={({ target }) => onChoose(takeFiles(target))}
      />
    </>
  );
}

/** Files that have been chosen, and not yet sent. */
export function ChosenFiles({ files, onChange }: { files: File[]; onChange: (files: File[]) => void }) {
  const t = useKnowledgeText();
  if (files.length === 0) return null;
  return (
    <ul className="files" aria-label={t('files')}>
      {files.map((file) => (
        <li key={file.name} className="file-chip">
          <FileText />
          <span className="clipped">{file.name}</span>
          <button
            type="button"
            className="bare"
            aria-label={t('leaveOut', { name: file.name })}
            onClick={() => onChange(files.filter((other) => other !== file))}
          >
            <X />
          </button>
        </li>
      ))}
    </ul>
  );
}

interface SentProps {
  files: { title: string; source: number }[];
  open: (source: number) => void;
}

/** The files of a message. Each opens as the assistant reads it. */
export function SentFiles({ files, open }: SentProps) {
  return (
    <div className="files sent">
      {files.map(({ title, source }) => (
        <button key={source} className="bare file-chip" onClick={() => open(source)}>
          <FileText />
          <span className="clipped">{title}</span>
        </button>
      ))}
    </div>
  );
}
