import { useMutation } from '@tanstack/react-query';
import { Button, Form } from 'antd';
import { type ReactNode, useId } from 'react';
import { Dialog } from './Dialog';
import { Problem } from './Problem';
import { useCommonText } from './text';

interface Props<Values> {
  title: string;
  description?: string;
  submitText?: string;
  danger?: boolean;
  initial?: Partial<Values>;
  /** The dialog closes once this resolves, and shows why if it rejects. */
  submit: (values: Values) => Promise<unknown>;
  onClose: () => void;
  /** Called in place of onClose after success, unless the member has cancelled meanwhile. */
  onDone?: () => void;
  /** Form items. Without any, the dialog asks a question. */
  children?: ReactNode;
}

/** A dialog that makes one request. It is open for as long as it is rendered. */
export function FormDialog<Values>({
  title,
  description,
  submitText,
  danger,
  initial,
  submit,
  onClose,
  onDone = onClose,
  children,
}: Props<Values>) {
  const t = useCommonText();
  const request = useMutation({ mutationFn: (values: Values) => submit(values), gcTime: 0 });
  return (
    <Dialog title={title} width={460} onCancel={onClose} mask={{ closable: false }}>
      <Form<Values>
        name={useId()}
        layout="vertical"
        requiredMark={false}
        initialValues={initial}
        onFinish={request.isPending ? undefined : (values) => request.mutate(values, { onSuccess: onDone })}
      >
        {description && <p className="dialog-description">{description}</p>}
        {children}
        <Problem error={request.error} />
        <div className="dialog-actions">
          <Button onClick={onClose}>{t('cancel')}</Button>
          <Button type="primary" htmlType="submit" danger={danger} loading={request.isPending}>
            {submitText ?? t('save')}
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
