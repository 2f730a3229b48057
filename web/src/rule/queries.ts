import { useQuery } from '@tanstack/react-query';
import { api, type Schemas } from '../api/client';
import { useAccount } from '../session/account';

export type Rule = Schemas['Rule'];
export type Condition = Schemas['RuleCondition'];

export const rulesKey = ['rules'];

/** A change that a new rule starts from. */
export interface Example {
  capability: string;
  input: unknown;
  looks: Schemas['Item']['looks'];
}

/** The capabilities that the member can sign a rule for. */
export function useSignable() {
  const enabled = useAccount().adoption === 'rules';
  return useQuery({
    queryKey: ['signable', enabled],
    queryFn: async () =>
      enabled ? (await api.get('/rules/capabilities', { params: { query: { limit: 500 } } })).items : [],
    staleTime: 30_000,
  });
}
