import { Button, Select } from 'antd';
import { FlaskConical, Play, Plus } from 'lucide-react';
import { type ReactElement, useState } from 'react';
import { Link } from 'react-router';
import { api } from '../../api/client';
import { Note } from '../../ui/Note';
import { Page } from '../../ui/Page';
import { Problem } from '../../ui/Problem';
import { Empty, Loaded } from '../../ui/states';
import { useChange } from '../kit/change';
import { Labelled } from '../kit/fields';
import { useFilters } from '../kit/filters';
import { CaseEditor } from './CaseEditor';
import { CaseRow } from './CaseRow';
import { useAgentOptions, useCases, useRun, useRuns, useTestMembers } from './queries';
import { RunStatus } from './RunStatus';
import { useEvalText } from './text';
import './evals.css';

/** Stands in the address for the general agent's empty code. */
const general = '*';

export function Evals() {
  const t = useEvalText();
  const { filters, setFilters } = useFilters(['agent', 'case']);
  return (
    <Page
      title={t('title')}
      description={t('description')}
      actions={
        <Button icon={<Plus />} onClick={() => setFilters({ case: 'new' })}>
          {t('add')}
        </Button>
      }
    >
      <Loaded query={useAgentOptions()}>
        {(agents) => {
          const agent = (agents.find(({ value }) => (value || general) === filters.agent) ?? agents[0])?.value ?? '';
          const picker = (
            <Select
              showSearch={{ optionFilterProp: ['label', 'value'] }}
              options={agents}
              value={agent}
              onChange={(code) => setFilters({ agent: code || general })}
            />
          );
          return (
            <Suite agent={agent} picker={picker} editing={filters.case} onEdit={(id) => setFilters({ case: id })} />
          );
        }}
      </Loaded>
    </Page>
  );
}

interface SuiteProps {
  agent: string;
  picker: ReactElement<{ id?: string }>;
  /** A case's id, or `new`. */
  editing?: string;
  onEdit: (id?: string) => void;
}

function Suite({ agent, picker, editing, onEdit }: SuiteProps) {
  const t = useEvalText();
  const members = useTestMembers().data;
  const cases = useCases(agent);
  const runs = useRuns(agent).data ?? [];
  const [chosenMember, setMember] = useState<string>();
  const [chosenRun, setRun] = useState<string>();
  const member = chosenMember ?? members?.[0]?.value;
  const run = useRun((runs.find(({ id }) => id === chosenRun) ?? runs[0])?.id);
  const start = useChange(
    (ids?: string[]) => api.post('/admin/eval-runs', { body: { agent, member, cases: ids } }),
    ({ id }) => setRun(id),
  );
  const canRun = !!member && !start.isPending && run.data?.state !== 'running';
  const edited = cases.data?.find(({ id }) => id === editing);
  return (
    <div className="sections">
      <div className="pair">
        <Labelled label={t('agent')}>{picker}</Labelled>
        <Labelled label={t('member')}>
          <Select options={members} value={member} onChange={setMember} />
        </Labelled>
      </div>
      {members?.length === 0 && (
        <Note tone="warn" action={<Link to="/console/members">{t('toMembers')}</Link>}>
          {t('noTestMember')}
        </Note>
      )}
      <RunStatus runs={runs} run={run.data} onPick={setRun}>
        <Button
          type="primary"
          icon={<Play />}
          disabled={!canRun || !cases.data?.length}
          onClick={() => start.mutate(undefined)}
        >
          {t('runAll')}
        </Button>
      </RunStatus>
      <Problem error={start.error ?? run.error} />
      <Loaded query={cases}>
        {(list) =>
          list.length > 0 ? (
            <ul className="cases sheet" aria-label={t('cases')}>
              {list.map((saved) => (
                <CaseRow
                  key={saved.id}
                  saved={saved}
                  result={run.data?.results?.find((result) => result.case === saved.id)}
                  onEdit={() => onEdit(saved.id)}
                  onRun={canRun ? () => start.mutate([saved.id]) : undefined}
                />
              ))}
            </ul>
          ) : (
            <Empty icon={FlaskConical} title={t('none')}>
              {t('noneHint')}
            </Empty>
          )
        }
      </Loaded>
      {(edited ?? editing === 'new') && <CaseEditor agent={agent} saved={edited} onClose={() => onEdit(undefined)} />}
    </div>
  );
}
