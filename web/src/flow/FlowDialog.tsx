import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { useState } from 'react';
import type { Schemas } from '../api/client';
import type { JsonRecord } from '../api/json';
import { SchemaForm } from '../form/SchemaForm';
import { Dialog } from '../ui/Dialog';
import { Problem } from '../ui/Problem';
import { useFlowText } from './text';
import '../chat/capabilities.css';

interface Props {
  flows: Schemas['FlowOffer'][];
  /** Opens straight at this flow's form. */
  code?: string;
  initial?: unknown;
  run: (code: string, input: JsonRecord) => Promise<unknown>;
  onClose: () => void;
}

/** Picks one of an agent's flows, and asks for its inputs. */
export default function FlowDialog({ flows, code: given, initial, run, onClose }: Props) {
  const t = useFlowText();
  const [code = '', setCode] = useState(given);
  const flow = flows.find((offer) => offer.code === code);
  const start = useMutation({ mutationFn: (input: JsonRecord) => run(code, input), onSuccess: onClose });
  return (
    <Dialog title={flow?.name ?? t('run')} width={580} onCancel={onClose} mask={{ closable: !flow }}>
      {flow ? (
        <div className="stack">
          <p className="faint">{flow.description}</p>
          <SchemaForm
            schema={flow.inputSchema}
            initial={initial}
            onSubmit={(input) => {
              if (!start.isPending) start.mutate(input);
            }}
          >
            <Problem error={start.error} />
            <div className="item-actions">
              <Button type="primary" htmlType="submit" autoFocus loading={start.isPending}>
                {t('start')}
              </Button>
            </div>
          </SchemaForm>
        </div>
      ) : (
        flows.map((offer) => (
          <button key={offer.code} className="bare offer" onClick={() => setCode(offer.code)}>
            <span>
              <strong className="clipped">{offer.name}</strong>
              <span className="faint clipped">{offer.description}</span>
            </span>
          </button>
        ))
      )}
    </Dialog>
  );
}
