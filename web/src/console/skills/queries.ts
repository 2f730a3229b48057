import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { allPages, api, type Schemas } from '../../api/client';
import { useLanguage } from '../../i18n';
import { listCapabilities } from '../capabilities/queries';

export type Skill = Schemas['SkillDraft'];
export type SkillDetail = Schemas['SkillDetail'];

/** What each section of the skill editor is given. */
export interface SkillProps {
  /** With the changes that are not saved yet. */
  skill: Skill;
  onChange: (changes: Partial<Skill>) => void;
}

export const skillAddress = (code: string) => `/console/skills/${encodeURIComponent(code)}`;

export function useSkills() {
  const query = { locale: useLanguage() };
  return useQuery({
    queryKey: ['admin', 'skills', query],
    queryFn: () => allPages((paging) => api.get('/admin/skills', { params: { query: { ...query, ...paging } } })),
  });
}

export const useSkill = (code: string) =>
  useQuery({
    queryKey: ['admin', 'skill', code],
    queryFn: () => api.get('/admin/skills/{code}', { params: { path: { code } } }),
    gcTime: 0,
  });

/** Keeps an address within what proxies pass on. */
const codesPerRequest = 40;

/** The capabilities with these codes. A code that names none maps to undefined, and one that is not known yet is absent. */
export const useSummaries = (codes: string[]) =>
  useQuery({
    queryKey: ['admin', 'summaries', codes],
    placeholderData: keepPreviousData,
    async queryFn() {
      const starts = codes.flatMap((_, index) => (index % codesPerRequest === 0 ? [index] : []));
      const pages = await Promise.all(
        starts.map((start) => listCapabilities({ codes: codes.slice(start, start + codesPerRequest) })),
      );
      const found = new Map(pages.flatMap(({ items }) => items).map((summary) => [summary.code, summary]));
      return new Map(codes.map((code) => [code, found.get(code)]));
    },
  });

/** A code that follows a name, until one is typed. */
export const codeFrom = (name: string) => (name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join('-').slice(0, 64);
