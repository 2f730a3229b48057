import { useQuery } from '@tanstack/react-query';
import { Button, Input } from 'antd';
import { Download, Search } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { Page, Section } from '../ui/Page';
import { Empty, Loaded } from '../ui/states';
import { descriptionUrl, fetchDescription, groupOf, type Operation, type Schemas } from './description';
import { Fields, OperationFold } from './Operation';
import { useReferenceText } from './text';
import './reference.css';

/** The API's description, drawn for people. It needs no sign-in, like the document itself. */
export default function Reference() {
  const t = useReferenceText();
  const query = useQuery({ queryKey: ['description'], queryFn: fetchDescription, staleTime: Infinity });
  return (
    <main className="reference">
      <Page
        title={t('title')}
        description={t('description')}
        actions={
          <>
            <Link to="/">{t('back')}</Link>
            <Button icon={<Download />} href={descriptionUrl} download="openapi.json">
              OpenAPI
            </Button>
          </>
        }
      >
        <Loaded query={query}>{(description) => <Operations {...description} />}</Loaded>
      </Page>
    </main>
  );
}

function Operations({ operations, schemas }: { operations: Operation[]; schemas: Schemas }) {
  const t = useReferenceText();
  const [search, setSearch] = useState('');
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const found = operations.filter(({ method, path, summary, operationId }) =>
    words.every((word) => `${method} ${path} ${summary} ${operationId}`.toLowerCase().includes(word)),
  );
  const groups = [...new Set(found.map(groupOf))].sort(
    (a, b) => Number(a.startsWith('/admin')) - Number(b.startsWith('/admin')),
  );
  return (
    <>
      <Input
        allowClear
        prefix={<Search />}
        aria-label={t('search')}
        placeholder={t('search')}
        value={search}
        onChange={({ target }) => setSearch(target.value)}
      />
      {words.length === 0 && (
        <Section title={t('basics.title')}>
          <p>{t('basics.passes')}</p>
          <p>{t('basics.paging')}</p>
          <details>
            <summary>{t('basics.errors')}</summary>
            <Fields schema={schemas.Problem ?? {}} schemas={schemas} />
          </details>
        </Section>
      )}
      {found.length === 0 && <Empty icon={Search} title={t('none')} />}
      {groups.map((group) => (
        <Section key={group} title={group}>
          {found
            .filter((operation) => groupOf(operation) === group)
            .map((operation) => (
              <OperationFold key={operation.operationId} operation={operation} schemas={schemas} />
            ))}
        </Section>
      ))}
    </>
  );
}
