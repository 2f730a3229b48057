import { Select } from 'antd';
import { ScrollText } from 'lucide-react';
import { useState } from 'react';
import { api } from '../api/client';
import { usePages } from '../api/queries';
import { Page } from '../ui/Page';
import { Empty, Loaded, More } from '../ui/states';
import { Entries } from './Entries';
import { useActivityText } from './text';
import { useEntryWords } from './words';

const filters = ['capability.read', 'capability.call', 'item.propose', 'item.apply', 'item.outcome', 'session.start'];

export default function Activity() {
  const t = useActivityText();
  const words = useEntryWords();
  const [action, setAction] = useState('');
  const list = usePages(['activity', action], (cursor) =>
    api.get('/me/activity', { params: { query: { cursor, action } } }),
  );
  const options = [{ value: '', label: t('all') }, ...filters.map((value) => ({ value, label: words.action(value) }))];
  return (
    <Page
      title={t('title')}
      description={t('description')}
      actions={
        <Select aria-label={t('filter')} options={options} value={action} onChange={setAction} style={{ width: 200 }} />
      }
    >
      <Loaded query={list}>
        {(entries) =>
          entries.length > 0 ? <Entries entries={entries} /> : <Empty icon={ScrollText} title={t('empty')} />
        }
      </Loaded>
      <More query={list} />
    </Page>
  );
}
