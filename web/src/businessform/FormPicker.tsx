import { useMutation } from '@tanstack/react-query';
import { Button } from 'antd';
import { ClipboardList } from 'lucide-react';
import { lazy, Suspense, useState } from 'react';
import { useLanguage } from '../i18n';
import { Problem } from '../ui/Problem';
import { useFormOffers } from './queries';
import { useBusinessFormText } from './text';
import '../chat/capabilities.css';

const Dialog = lazy(async () => ({ default: (await import('../ui/Dialog')).Dialog }));

interface Props {
  agent?: string;
  quiet: boolean;
  open: (key: string, locale: string) => Promise<unknown>;
}

/** The composer's way to an agent's forms, which needs no model. */
export function FormPicker({ agent, quiet, open }: Props) {
  const t = useBusinessFormText();
  const locale = useLanguage();
  const offers = useFormOffers(agent).data ?? [];
  const [picking, setPicking] = useState(false);
  const opening = useMutation({ mutationFn: (key: string) => open(key, locale), onSuccess: () => setPicking(false) });
  if (offers.length === 0) return null;
  return (
    <>
      <Button
        type={quiet ? 'text' : 'default'}
        icon={<ClipboardList />}
        aria-label={t('pick')}
        onClick={() => setPicking(true)}
      >
        {t('form')}
      </Button>
      <Suspense>
        {picking && (
          <Dialog title={t('pick')} width={580} onCancel={() => setPicking(false)}>
            {offers.map(({ key, title, description }) => (
              <button key={key} className="bare offer" onClick={() => !opening.isPending && opening.mutate(key)}>
                <span>
                  <strong className="clipped">{title}</strong>
                  <span className="faint clipped">{description}</span>
                </span>
              </button>
            ))}
            <Problem error={opening.error} />
          </Dialog>
        )}
      </Suspense>
    </>
  );
}
