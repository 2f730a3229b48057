import { useQuery } from '@tanstack/react-query';
import { api, type Schemas } from '../../api/client';
import type { operations } from '../../api/schema.gen';

export type Summary = Schemas['CapabilitySummary'];
export type Detail = Schemas['CapabilityDetail'];
export type Review = Schemas['Review'];
export type Status = Summary['status'];
export type Risk = Review['risk'];
export type Query = NonNullable<operations['listCapabilities']['parameters']['query']>;

export const statuses = ['pending', 'published', 'withdrawn'] as const;
export const risks = ['read', 'write', 'funds', 'approval'] as const;

const strictness: Record<Risk, number> = { read: 0, write: 1, funds: 2, approval: 2 };

export const neverRuns = (risk: Risk) => strictness[risk] > strictness.write;

export const isRelaxed = (risk: Risk, suggested: Risk | undefined) => strictness[risk] < strictness[suggested ?? risk];

export const addressOf = (code: string, search = '') => `/console/capabilities/${code}${search}`;

export const listCapabilities = (query: Query) => api.get('/admin/capabilities', { params: { query } });

export async function listAll(query: Query, cursor?: string): Promise<Summary[]> {
  const { items, next } = await listCapabilities({ ...query, cursor, limit: 500 });
  return next ? [...items, ...(await listAll(query, next))] : items;
}

export const getCapability = (code: string) => api.get('/admin/capabilities/{code}', { params: { path: { code } } });

/** It is not read again behind the reviewer's back, because a verdict names the version that they saw. */
export const useCapability = (code: string) =>
  useQuery({
    queryKey: ['admin', 'capability', code],
    queryFn: () => getCapability(code),
    gcTime: 0,
    refetchOnWindowFocus: false,
    refetchOnReconnect: false,
  });

export const sendVerdicts = (verdicts: Schemas['Verdicts']['verdicts']) =>
  api.post('/admin/reviews', { body: { verdicts } });
