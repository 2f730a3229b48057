import { useMutation, useQuery } from '@tanstack/react-query';
import { Button, Input } from 'antd';
import { ArrowLeft, Search, SearchX } from 'lucide-react';
import { type KeyboardEvent, useDeferredValue, useState } from 'react';
import { api, type Schemas } from '../api/client';
import type { JsonRecord } from '../api/json';
import { usePages } from '../api/queries';
import { searchFor } from '../form/Reference';
import { SchemaForm } from '../form/SchemaForm';
import { Dialog } from '../ui/Dialog';
import { Badge } from '../ui/Note';
import { Problem } from '../ui/Problem';
import { Empty, Loaded, More } from '../ui/states';
import { useCommonText } from '../ui/text';
import { isComposing } from './keys';
import { useChatText } from './text';
import './capabilities.css';

/** What follows a description's first line is detail for models. */
const captionOf = ({ connection, title, description = '' }: Schemas['Offer']) =>
  [connection, description.split('\n')[0]].filter((part) => part && part !== title).join(' · ');

interface Props {
  /** Opens straight at this capability's form. */
  code?: string;
  initial?: unknown;
  run: (code: string, input: JsonRecord) => Promise<unknown>;
  onClose: () => void;
}

/** Finds a capability and asks for its input. */
export default function CapabilityDialog({ code: given, initial, run, onClose }: Props) {
  const t = useChatText();
  const [code, setCode] = useState(given);
  const [search, setSearch] = useState('');
  return (
    <Dialog
      title={t('capabilities.title')}
      width={580}
      onCancel={onClose}
      mask={{ closable: !code }}
      className="capability-dialog"
    >
      {code ? (
        <CapabilityForm
          code={code}
          initial={code === given ? initial : undefined}
          run={run}
          onDone={onClose}
          onBack={() => setCode(undefined)}
        />
      ) : (
        <Picker search={search} onSearch={setSearch} onPick={setCode} />
      )}
    </Dialog>
  );
}

function RiskBadge({ risk, kind }: Schemas['Offer']) {
  const common = useCommonText();
  const tone = ({ read: 'neutral', write: 'info', funds: 'seal', approval: 'seal' } as const)[risk];
  return <Badge tone={tone}>{risk === 'write' && kind ? common(`kind.${kind}`) : common(`risk.${risk}`)}</Badge>;
}

/** Moves through the search box and its results with the arrow keys. */
function moveFocus(event: KeyboardEvent<HTMLElement>) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || isComposing(event)) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, .offer')];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}

function Picker({
  search,
  onSearch,
  onPick,
}: {
  search: string;
  onSearch: (search: string) => void;
  onPick: (code: string) => void;
}) {
  const t = useChatText();
  const q = useDeferredValue(search);
  const list = usePages(['offers', q], (cursor) => api.get('/capabilities', { params: { query: { q, cursor } } }));
  return (
    <div className="stack" onKeyDown={moveFocus}>
      <Input
        autoFocus
        prefix={<Search />}
        placeholder={t('capabilities.search')}
        aria-label={t('capabilities.search')}
        value={search}
        onChange={(event) => onSearch(event.target.value)}
      />
      <div className="offers">
        <Loaded query={list}>
          {(offers) =>
            offers.length === 0 ? (
              <Empty icon={SearchX} title={t(q ? 'capabilities.noMatch' : 'capabilities.none')} />
            ) : (
              offers.map((offer) => (
                <button key={offer.code} className="bare offer" onClick={() => onPick(offer.code)}>
                  <span>
                    <strong className="clipped">{offer.title}</strong>
                    <span className="faint clipped">{captionOf(offer)}</span>
                  </span>
                  <RiskBadge {...offer} />
                </button>
              ))
            )
          }
        </Loaded>
        <More query={list} />
      </div>
    </div>
  );
}

interface FormProps extends Pick<Props, 'initial' | 'run'> {
  code: string;
  onDone: () => void;
  onBack: () => void;
}

const focusOnArrival = (element: HTMLElement | null) => element?.focus();

function CapabilityForm({ code, initial, run, onDone, onBack }: FormProps) {
  const t = useChatText();
  const query = useQuery({
    queryKey: ['offer', code],
    queryFn: () => api.get('/capabilities/{code}', { params: { path: { code } } }),
  });
  const call = useMutation({ mutationFn: (input: JsonRecord) => run(code, input), onSuccess: onDone });
  return (
    <Loaded query={query}>
      {(offer) => (
        <div className="stack">
          <div className="offer-head" tabIndex={-1} ref={focusOnArrival}>
            <div className="row">
              <h3>{offer.title}</h3>
              <RiskBadge {...offer} />
            </div>
            <p className="faint">{captionOf(offer)}</p>
          </div>
          {offer.risk === 'funds' || offer.risk === 'approval' ? (
            <>
              <Problem
                error={{
                  code: `${offer.risk}_refused`,
                  message: '',
                  params: { connection: offer.connection, link: offer.link ?? '' },
                }}
              />
              <div>
                <Button icon={<ArrowLeft />} onClick={onBack}>
                  {t('capabilities.back')}
                </Button>
              </div>
            </>
          ) : (
            <SchemaForm
              schema={offer.inputSchema}
              updates={offer.kind === 'update'}
              references={(field) => ({ search: searchFor(offer.code, field) })}
              initial={initial}
              onSubmit={(input) => {
                if (!call.isPending) call.mutate(input);
              }}
            >
              <Problem error={call.error} />
              <div className="offer-actions">
                <Button type="text" icon={<ArrowLeft />} onClick={onBack}>
                  {t('capabilities.back')}
                </Button>
                <Button type="primary" htmlType="submit" loading={call.isPending}>
                  {t(offer.risk === 'read' ? 'capabilities.read' : 'capabilities.propose')}
                </Button>
              </div>
            </SchemaForm>
          )}
        </div>
      )}
    </Loaded>
  );
}
