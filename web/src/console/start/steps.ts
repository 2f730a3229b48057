import { useQuery } from '@tanstack/react-query';
import { allPages, api } from '../../api/client';

/** From an empty installation to a tested agent, and where each step is taken. */
export const places = {
  connect: 'connections',
  describe: 'connections',
  publish: 'capabilities?status=pending',
  members: 'members',
  model: 'models',
  skill: 'skills',
  agent: 'agents',
  test: 'evals',
};

export type Step = keyof typeof places;

export const steps = Object.keys(places) as Step[];

/** A step is done when the installation shows it, so one that a bundle or a script took counts too. */
async function getProgress(): Promise<Record<Step, boolean>> {
  const [connections, members, models, skills, agents] = await Promise.all([
    allPages((query) => api.get('/admin/connections', { params: { query } })),
    api.get('/admin/members'),
    api.get('/admin/models'),
    api.get('/admin/skills', { params: { query: { limit: 1 } } }),
    api.get('/admin/agents'),
  ]);
  const runs = await Promise.all(
    agents.items.map(({ code }) => api.get('/admin/eval-runs', { params: { query: { agent: code } } })),
  );
  const counts = connections.items.map(({ capabilities }) => capabilities);
  return {
    connect: counts.length > 0,
    describe: counts.some((count) => Object.values(count).some(Boolean)),
    publish: counts.some(({ published }) => published),
    members: members.items.filter(({ test }) => !test).length > 1,
    model: models.items.length > 0,
    skill: skills.items.length > 0,
    agent: agents.items.length > 0,
    test: runs.flat().some(({ state, passed, failed }) => state === 'finished' && passed > 0 && failed === 0),
  };
}

export const useProgress = () => useQuery({ queryKey: ['admin', 'progress'], queryFn: getProgress, gcTime: 0 });
