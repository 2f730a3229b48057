import { replaceEqualDeep, useQuery } from '@tanstack/react-query';
import { api, apiUrl, type Schemas } from '../api/client';
import { type Field, isVisible, type Services, valueOf } from '../field/model';
import { useLanguage } from '../i18n';
import { encode } from '../knowledge/files';

export type View = Schemas['FormView'];
export type Step = Schemas['FormStep'];

export interface FormProps {
  form: View;
  /** Shown on the page that an outside agent links to, and not in a conversation. */
  outside?: boolean;
}

export const formKey = (id: string, locale: string) => ['instance', id, locale];

/** How often to ask about a form that follows a write, in milliseconds. */
const pollInterval = 3000;

export const getForm = (id: string, locale: string) =>
  api.get('/forms/{id}', { params: { path: { id }, query: { locale } } });

export function useForm(id: string) {
  const locale = useLanguage();
  return useQuery({
    queryKey: formKey(id, locale),
    queryFn: () => getForm(id, locale),
    placeholderData: (inOtherLanguage) => inOtherLanguage,
    refetchInterval: ({ state }) => !!state.data?.proposal && pollInterval,
    // A slow read must not put back what a later save has replaced.
    structuralSharing: (old, next) =>
      old && (old as View).revision > (next as View).revision ? old : replaceEqualDeep(old, next),
  });
}

export function useFormOffers(agent: string | undefined) {
  const locale = useLanguage();
  return useQuery({
    queryKey: ['forms', agent, locale],
    queryFn: async () => (await api.get('/forms', { params: { query: { agent, locale } } })).items,
    enabled: agent !== undefined,
  });
}

export const openForm = (id: string, key: string, locale: string) =>
  api.post('/conversations/{id}/forms', { params: { path: { id } }, body: { key, locale } });

export const servicesOf = (id: string): Services => ({
  searchOptions: async (field, query) =>
    (await api.post('/forms/{id}/options', { params: { path: { id } }, body: { field, query } })).items,
  async upload(field, file) {
    const content = (await encode([file], 20))[0]?.data ?? '';
    const body = { field, name: file.name, mediaType: file.type, content };
    return api.post('/forms/{id}/files', { params: { path: { id } }, body });
  },
  fileUrl: (file) => `${apiUrl}/forms/${id}/files/${encodeURIComponent(file.id)}`,
});

/** The fields of a step that the drafts show. */
export const visibleFields = ({ template, drafts }: Pick<View, 'template' | 'drafts'>, step: Step): Field[] =>
  step.fields.filter((field) =>
    isVisible(field, (reference) => {
      const [id = '', name = ''] = reference.split('.');
      const upstream = template.steps.find((other) => other.id === id)?.fields.find((other) => other.name === name);
      return [upstream, valueOf(valueOf(drafts, id), name)];
    }),
  );
