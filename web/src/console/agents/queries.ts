import { useQuery } from '@tanstack/react-query';
import { allPages, api, type Schemas } from '../../api/client';

export type Agent = Schemas['Agent'];

export const agentAddress = (code: string) => `/console/agents/${encodeURIComponent(code)}`;

export const useAgents = () =>
  useQuery({
    queryKey: ['admin', 'agents'],
    queryFn: () => allPages((query) => api.get('/admin/agents', { params: { query } })),
  });
