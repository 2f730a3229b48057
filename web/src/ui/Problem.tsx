import { Button } from 'antd';
import { ArrowUpRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { ApiError, type ErrorCode, type Schemas } from '../api/client';
import { needsDetail, useErrorText } from '../i18n/errors';
import { Note, type Tone } from './Note';
import { useCommonText } from './text';

/** A failed request, or a fault that the server stored. */
export type Failure = Error | Schemas['Fault'];

function faultOf(failure: Failure): { code: ErrorCode; message: string; params?: Record<string, string> } {
  return failure instanceof Error && !(failure instanceof ApiError)
    ? { code: 'invalid', message: failure.message }
    : failure;
}

/** Returns a function that words a failure, with the server's detail where only that names the cause. */
export function useFailureWords() {
  const t = useErrorText();
  return (failure: Failure) => {
    const { code, message, params } = faultOf(failure);
    return {
      summary: t(code, { replace: params, defaultValue: message }),
      detail: needsDetail.has(code) ? message : '',
    };
  };
}

interface Props {
  error?: Failure | null;
  tone?: Tone;
  action?: ReactNode;
  /** What follows from it. */
  after?: string;
}

/** Says what went wrong or was refused, and where the member can go instead. Without an error it shows nothing. */
export function Problem({ error, tone, action, after }: Props) {
  const t = useCommonText();
  const words = useFailureWords();
  if (!error) return null;
  const { code, params: { link, reply, traceId, connection = '' } = {} } = faultOf(error);
  const { summary, detail } = words(error);
  const byDesign = code === 'funds_refused' || code === 'approval_refused';
  return (
    <Note
      tone={tone ?? (byDesign ? 'seal' : 'bad')}
      action={
        <>
          {link && /^https?:\/\//i.test(link) && (
            <Button
              size="small"
              href={link}
              target="_blank"
              rel="noreferrer"
              icon={<ArrowUpRight />}
              iconPlacement="end"
            >
              {t('openLink', { connection })}
            </Button>
          )}
          {code === 'credential_missing' && <Link to="/account">{t('openAccount')}</Link>}
          {action}
        </>
      }
    >
      <p>{summary}</p>
      {detail && (
        <p className="note-detail" lang="en">
          {detail}
        </p>
      )}
      {reply && !detail.includes(reply) && (
        <p className="note-detail">
          {t('systemSaid')} {reply}
        </p>
      )}
      {after && <p>{after}</p>}
      {traceId && (
        <p className="note-detail">
          {t('traceId')} <code>{traceId}</code>
        </p>
      )}
    </Note>
  );
}
