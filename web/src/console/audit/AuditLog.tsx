import { Button } from 'antd';
import { Download, FileDown, ScrollText, ShieldCheck } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { Entries } from '../../activity/Entries';
import type { Entry } from '../../activity/words';
import { api, apiUrl } from '../../api/client';
import { usePages } from '../../api/queries';
import { Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Empty, Loaded, More } from '../../ui/states';
import { useTimeZone } from '../../ui/time';
import { NoMatch, useFilters } from '../kit/filters';
import { AuditFilters, filterNames, queryOf } from './AuditFilters';
import { ChainNotes, useChain } from './chain';
import { noteOf, Story } from './Story';
import { useAuditText } from './text';

export function AuditLog() {
  const t = useAuditText();
  const { filters, setFilters, filtered, clear } = useFilters(filterNames);
  const query = queryOf(filters, useTimeZone());
  const list = usePages(['admin', 'audit', query], (cursor) =>
    api.get('/admin/audit', { params: { query: { ...query, cursor } } }),
  );
  const chain = useChain();
  const [exported, setExported] = useState(false);
  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        <>
          <Button icon={<FileDown />} href={`${apiUrl}/admin/audit/export`} download onClick={() => setExported(true)}>
            {t('export')}
          </Button>
          <Button icon={<Download />} loading={chain.checkpoint.isPending} onClick={() => chain.checkpoint.mutate()}>
            {t('checkpoint')}
          </Button>
          <Button
            type="primary"
            icon={<ShieldCheck />}
            loading={chain.verify.isPending}
            onClick={() => chain.verify.mutate()}
          >
            {t('verify')}
          </Button>
        </>
      }
    >
      <ChainNotes {...chain} exported={exported} />
      <AuditFilters filters={filters} onChange={setFilters} />
      {filters.reference && (
        <Note
          tone="info"
          action={
            <Button size="small" onClick={clear}>
              {t('showAll')}
            </Button>
          }
        >
          {t('oneProposal')} <code>{filters.reference}</code>
        </Note>
      )}
      <Loaded query={list}>
        {(entries) =>
          entries.length > 0 ? (
            <Entries
              named
              entries={entries}
              extra={(entry) => <AboutProposal entry={entry} linked={!filters.reference} />}
            />
          ) : filtered ? (
            <NoMatch onClear={clear} />
          ) : (
            <Empty icon={ScrollText} title={t('none')} />
          )
        }
      </Loaded>
      <More query={list} />
    </Page>
  );
}

function AboutProposal({ entry, linked }: { entry: Entry; linked: boolean }) {
  const t = useAuditText();
  const { reference } = entry;
  const { item } = noteOf(entry);
  if (!reference) return null;
  return (
    <>
      {item && <Story reference={reference} item={item} />}
      {linked && <Link to={{ search: new URLSearchParams({ reference }).toString() }}>{t('proposal')}</Link>}
    </>
  );
}
