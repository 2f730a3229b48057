import { api, type Schemas } from '../../api/client';
import { usePages } from '../../api/queries';

export type Member = Schemas['ManagedMember'];

export const useMembers = (q?: string) =>
  usePages(['admin', 'members', q], (cursor) => api.get('/admin/members', { params: { query: { q, cursor } } }));
