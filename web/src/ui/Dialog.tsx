import { Modal, type ModalProps } from 'antd';
import { useEffect, useRef, useState } from 'react';

/** A modal that is open for as long as it is rendered. The focus goes to its first field, and afterwards back to where it was. */
export function Dialog({ children, ...modal }: ModalProps) {
  const body = useRef<HTMLDivElement>(null);
  const [opener] = useState(document.activeElement);
  useEffect(
    () => () => {
      if (opener instanceof HTMLElement) opener.focus({ preventScroll: true });
    },
    [opener],
  );
  return (
    // antd reports the opening only after its transition, by when the first keys would be lost.
    <Modal
      open
      footer={null}
      transitionName=""
      afterOpenChange={() => body.current?.querySelector<HTMLElement>('input, textarea')?.focus()}
      {...modal}
    >
      <div ref={body}>{children}</div>
    </Modal>
  );
}
