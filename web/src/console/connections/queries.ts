import { useQuery } from '@tanstack/react-query';
import { allPages, api, type Schemas } from '../../api/client';

export type Connection = Schemas['ManagedConnection'];

export const useConnections = () =>
  useQuery({
    queryKey: ['admin', 'connections'],
    queryFn: () => allPages((query) => api.get('/admin/connections', { params: { query } })),
    staleTime: 5_000,
  });

export const useConnection = (code: string | undefined) =>
  useConnections().data?.items.find((connection) => connection.code === code);

export const nameOf = ({ name, code }: Schemas['Connection']) => name ?? code;

export const connectionOptions = (connections: Connection[] = []) =>
  connections.map((connection) => ({ value: connection.code, label: nameOf(connection) }));
