import { useQuery } from '@tanstack/react-query';
import { api } from '../api/client';
import { queryClient } from '../api/queries';

/** Names a turn in the API's paths. */
export interface TurnPath {
  id: string;
  turn: string;
}

const marksKey = (id: string) => ['marks', id];

/** Whether the member has marked a turn's answer inaccurate. */
export const useMarked = ({ id, turn }: TurnPath) =>
  useQuery({
    queryKey: marksKey(id),
    queryFn: () => api.get('/conversations/{id}/feedback', { params: { path: { id } } }),
    staleTime: 60_000, // every turn asks
    select: (marks) => marks.some((mark) => mark.turn === turn),
  }).data;

export async function mark(path: TurnPath, note?: string) {
  await api.put('/conversations/{id}/turns/{turn}/feedback', { params: { path }, body: { note } });
  await queryClient.invalidateQueries({ queryKey: marksKey(path.id) });
}

export async function withdraw(path: TurnPath) {
  await api.delete('/conversations/{id}/turns/{turn}/feedback', { params: { path } });
  await queryClient.invalidateQueries({ queryKey: marksKey(path.id) });
}
