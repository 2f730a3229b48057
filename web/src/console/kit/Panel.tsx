import { Button, Drawer, Form, type FormInstance } from 'antd';
import { type ReactNode, useEffect, useState } from 'react';
import { Problem } from '../../ui/Problem';
import { useCommonText } from '../../ui/text';

interface PanelProps {
  title: string;
  onClose: () => void;
  wide?: boolean;
  footer?: ReactNode;
  children: ReactNode;
}

/** A sheet beside the page, open for as long as it is rendered. A stray click outside does not lose what was typed. */
export function Panel({ wide, footer, ...drawer }: PanelProps) {
  // The drawer gives the focus back only if it is closed, and this one is taken away.
  const [opener] = useState(document.activeElement as HTMLElement | null);
  useEffect(() => () => opener?.focus({ preventScroll: true }), [opener]);
  return (
    <Drawer
      open
      size={wide ? 760 : 540}
      rootClassName="panel"
      mask={{ closable: !footer }}
      closable={{ placement: 'end' }}
      footer={footer && <div className="stack">{footer}</div>}
      {...drawer}
    />
  );
}

interface FormPanelProps<Values> extends Omit<PanelProps, 'footer'> {
  form: FormInstance<Values>;
  initial: Partial<Values>;
  save: { isPending: boolean; error: Error | null; mutate: (values: Values) => void };
  saveLabel?: string;
  /** What saving will bring about, shown beside the button. */
  warning?: ReactNode;
  otherActions?: ReactNode;
}

export function FormPanel<Values>(props: FormPanelProps<Values>) {
  const { form, initial, save, saveLabel, warning, otherActions, children, ...panel } = props;
  const t = useCommonText();
  const footer = (
    <>
      <div role="status" className="stack">
        {warning}
      </div>
      <Problem error={save.error} />
      <div className="row">
        {otherActions}
        <Button className="pushed" onClick={panel.onClose}>
          {t('cancel')}
        </Button>
        <Button type="primary" htmlType="submit" form="panel" loading={save.isPending}>
          {saveLabel ?? t('save')}
        </Button>
      </div>
    </>
  );
  return (
    <Panel {...panel} footer={footer}>
      <Form
        name="panel"
        form={form}
        initialValues={initial}
        layout="vertical"
        autoComplete="off"
        requiredMark={false}
        validateMessages={{ required: t('required'), whitespace: t('required') }}
        scrollToFirstError={{ focus: true }}
        onFinish={save.isPending ? undefined : save.mutate}
      >
        {children}
      </Form>
    </Panel>
  );
}
