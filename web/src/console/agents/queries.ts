import { useQuery } from '@tanstack/react-query';
import { api, type Schemas } from '../../api/client';

export type Agent = Schemas['Agent'];

export const agentAddress = (code: string) => `/console/agents/${encodeURIComponent(code)}`;

export const useAgents = () => useQuery({ queryKey: ['admin', 'agents'], queryFn: () => api.get('/admin/agents') });
