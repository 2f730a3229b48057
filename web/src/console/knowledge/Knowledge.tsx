import { useQuery } from '@tanstack/react-query';
import { Button, Form, Progress } from 'antd';
import { BookOpenText, FileUp } from 'lucide-react';
import { useState } from 'react';
import { Link } from 'react-router';
import { allPages, api, type Schemas } from '../../api/client';
import { useKnowledgeText } from '../../knowledge/text';
import { FormDialog } from '../../ui/FormDialog';
import { Badge, Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { useFailureWords } from '../../ui/Problem';
import { useRoleNames } from '../../ui/roles';
import { Empty, Loaded } from '../../ui/states';
import { Time } from '../../ui/time';
import { useChange } from '../kit/change';
import { RolesSelect } from '../kit/fields';
import { NoMatch, SearchBox, useFilters } from '../kit/filters';
import { Listing } from '../kit/Listing';
import { Remove } from '../kit/Remove';
import { useConsoleText } from '../text';
import { useDocumentText } from './text';
import { TrySearch } from './TrySearch';
import { Upload } from './Upload';
import './documents.css';

type Document = Schemas['Document'];

const progressInterval = 700;
const rowsPerStep = 100;
const tones = { waiting: 'neutral', indexing: 'info', ready: 'good', failed: 'bad' } as const;

export function Knowledge() {
  const t = useDocumentText();
  const [uploading, setUploading] = useState(false);
  const query = useQuery({
    queryKey: ['admin', 'documents'],
    queryFn: () => allPages((query) => api.get('/admin/documents', { params: { query } })),
    refetchInterval: ({ state }) =>
      state.data?.items.some((d) => d.state === 'waiting' || d.state === 'indexing') ? progressInterval : false,
  });
  return (
    <Page
      wide
      title={t('title')}
      description={t('description')}
      actions={
        <Button type="primary" icon={<FileUp />} disabled={!query.data} onClick={() => setUploading(true)}>
          {t('upload.open')}
        </Button>
      }
    >
      <Loaded query={query}>
        {({ items, search }) => (
          <>
            {items.length === 0 ? (
              <Empty icon={BookOpenText} title={t('none')}>
                {t('noneHint')}
              </Empty>
            ) : (
              <>
                {search !== 'published' && (
                  <Note
                    tone="warn"
                    action={search && <Link to="/console/capabilities/knowledge_search">{t('review')}</Link>}
                  >
                    {t(search ? 'notPublished' : 'removed')}
                  </Note>
                )}
                <Documents documents={items} />
                {search === 'published' && <TrySearch />}
              </>
            )}
            {uploading && <Upload existing={items} onClose={() => setUploading(false)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Documents({ documents }: { documents: Document[] }) {
  const t = useDocumentText();
  const shared = useConsoleText();
  const { filters, setFilters, clear } = useFilters(['q']);
  const [limit, setLimit] = useState(rowsPerStep);
  const matching = documents.filter(({ name }) => name.toLowerCase().includes(filters.q?.toLowerCase() ?? ''));
  return (
    <>
      <SearchBox label={t('filter')} value={filters.q} onChange={(q) => setFilters({ q })} />
      {matching.length === 0 ? (
        <NoMatch onClear={clear} />
      ) : (
        <Listing
          label={t('documents')}
          rows={matching.slice(0, limit)}
          keyOf={({ id }) => String(id)}
          columns={[
            { title: shared('name'), fit: 'main', cell: (d) => <Name document={d} /> },
            { title: t('state.label'), fit: 'tight', cell: (d) => <State document={d} /> },
            { title: t('roles'), cell: (d) => <Roles document={d} /> },
            { title: t('uploaded'), fit: 'minor', cell: (d) => <Time at={d.uploadedAt} /> },
            {
              title: <span className="unseen">{shared('actions')}</span>,
              fit: 'tight',
              cell: ({ id, name }) => (
                <Remove
                  title={t('remove.title', { name })}
                  effect={t('remove.effect')}
                  remove={() => api.delete('/admin/documents/{id}', { params: { path: { id } } })}
                  onDone={() => undefined}
                />
              ),
            },
          ]}
        />
      )}
      {matching.length > limit && (
        <Button type="text" block onClick={() => setLimit(limit + rowsPerStep)}>
          {t('more')}
        </Button>
      )}
    </>
  );
}

function Name({ document: { name, state, passages, unreadPages, problem } }: { document: Document }) {
  const t = useDocumentText();
  const knowledgeText = useKnowledgeText();
  const words = useFailureWords();
  return (
    <div className="document">
      <strong>{name}</strong>
      {state === 'ready' && <span className="faint">{t('passages', { count: passages })}</span>}
      {!!unreadPages && <span className="unread">{knowledgeText('unread', { count: unreadPages })}</span>}
      {problem && <span className="failed">{Object.values(words(problem)).join(' ')}</span>}
    </div>
  );
}

function State({ document: { state, percent = 0 } }: { document: Document }) {
  const t = useDocumentText();
  const label = t(`state.${state}`);
  return state === 'indexing' ? (
    <Progress className="indexing" size="small" percent={percent} aria-label={label} />
  ) : (
    <Badge tone={tones[state]}>{label}</Badge>
  );
}

function Roles({ document: { id, name, roles } }: { document: Document }) {
  const t = useDocumentText();
  const shared = useConsoleText();
  const roleNames = useRoleNames();
  const [editing, setEditing] = useState(false);
  const save = useChange((body: Pick<Document, 'roles'>) =>
    api.patch('/admin/documents/{id}', { params: { path: { id } }, body }),
  );
  return (
    <>
      <button className="bare document-roles" title={t('changeRoles', { name })} onClick={() => setEditing(true)}>
        {roles.length > 0 ? roleNames(roles) : shared('everyone')}
      </button>
      {editing && (
        <FormDialog<Pick<Document, 'roles'>>
          title={name}
          initial={{ roles }}
          submit={save.mutateAsync}
          onClose={() => setEditing(false)}
        >
          <Form.Item name="roles" label={t('roles')} extra={t('rolesHint')}>
            <RolesSelect />
          </Form.Item>
        </FormDialog>
      )}
    </>
  );
}
