import { useQuery } from '@tanstack/react-query';
import { api } from '../api/client';

/** Whether this is the demo, and whether the first administrator exists. */
export const useServer = () =>
  useQuery({ queryKey: ['server'], queryFn: () => api.get('/server'), staleTime: 60_000 }).data;
