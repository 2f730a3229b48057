import { useMutation } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { api, type Schemas } from '../api/client';

export const AccountContext = createContext<Schemas['Account'] | null>(null);

/** The signed-in member, what waits for them, and the organisation's settings. */
export function useAccount() {
  const account = use(AccountContext);
  if (!account) throw new Error('useAccount needs <SignedIn> above it');
  return account;
}

export function useHasRole(...roles: string[]) {
  return useAccount().member.roles.some((role) => roles.includes(role));
}

/** Loads a page anew, which leaves nothing of the last member in memory. */
export function startAfresh(path = '') {
  sessionStorage.clear();
  location.replace(document.baseURI + path);
}

export const useSignOut = () =>
  useMutation({ mutationFn: () => api.delete('/sessions/current'), onSuccess: () => startAfresh() });
