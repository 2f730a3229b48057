import { useIsMutating, useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { Camera, FileText, Paperclip, X } from 'lucide-react';
import { useLayoutEffect, useRef } from 'react';
import { takeFiles } from '../knowledge/files';
import { Problem } from '../ui/Problem';
import { type AttachedFile, filesOf, type Services, type WidgetProps } from './model';
import { useFieldText } from './text';
import '../knowledge/knowledge.css';

const mutationKey = ['field-upload'];

/** Whether a file is on its way. A form waits for it before it moves on. */
export const useUploading = () => useIsMutating({ mutationKey }) > 0;

export function Files({ field, path, value, onChange, control, services }: WidgetProps) {
  const t = useFieldText();
  const files = filesOf(value);
  const chooser = useRef<HTMLInputElement>(null);
  const camera = useRef<HTMLInputElement>(null);
  // The member goes on typing while files arrive.
  const latest = useRef({ files, onChange });
  useLayoutEffect(() => {
    latest.current = { files, onChange };
  });
  const upload = useMutation({
    mutationKey,
    async mutationFn(chosen: File[]) {
      for (const file of chosen) {
        const added = await services.upload?.(path, file);
        if (!added) return;
        latest.current.files = [...latest.current.files.filter(({ digest }) => digest !== added.digest), added];
        latest.current.onChange(latest.current.files);
      }
    },
  });
  const disabled = control.disabled === true || !services.upload || files.length >= (field.maxItems ?? Infinity);
  const take = ({ target }: { target: HTMLInputElement }) => upload.mutate(takeFiles(target));
  return (
    <div className="field-files" role="group" aria-labelledby={`${control.id}-label`}>
      <FileList
        files={files}
        services={services}
        onRemove={control.disabled ? undefined : (file) => onChange(files.filter((other) => other !== file))}
      />
      <div className="row">
        <Button
          icon={<Paperclip />}
          aria-describedby={control['aria-describedby']}
          disabled={disabled}
          loading={upload.isPending}
          onClick={() => chooser.current?.click()}
        >
          {t('chooseFiles')}
        </Button>
        {(field.accept?.some((kind) => /^image\/(\*|jpeg)$|^\.jpe?g$/.test(kind)) ?? true) && (
          <Button
            className="field-camera"
            icon={<Camera />}
            disabled={disabled || upload.isPending}
            onClick={() => camera.current?.click()}
          >
            {t('takePhoto')}
          </Button>
        )}
      </div>
      <input ref={chooser} hidden multiple type="file" accept={field.accept?.join()} onChange={take} />
      <input ref={camera} hidden type="file" accept="image/*" capture="environment" onChange={take} />
      <Problem error={upload.error} />
    </div>
  );
}

interface ListProps {
  files: AttachedFile[];
  services: Services;
  onRemove?: (file: AttachedFile) => void;
}

export function FileList({ files, services: { fileUrl }, onRemove }: ListProps) {
  const t = useFieldText();
  if (files.length === 0) return null;
  return (
    <ul className="files">
      {files.map((file) => (
        <li key={file.id} className="file-chip">
          <FileText />
          <a className="clipped" href={fileUrl?.(file)} download={file.name}>
            {file.name}
          </a>
          {onRemove && (
            <button
              type="button"
              className="bare"
              aria-label={t('remove', { name: file.name })}
              onClick={() => onRemove(file)}
            >
              <X />
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}
