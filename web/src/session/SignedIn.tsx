import { useQuery } from '@tanstack/react-query';
import { lazy, useState } from 'react';
import { Outlet } from 'react-router';
import { api, hasCode } from '../api/client';
import { accountKey } from '../api/queries';
import { Loaded } from '../ui/states';
import { AccountContext } from './account';

const SignIn = lazy(() => import('./SignIn'));

/** Proposals also come from other clients, so the count of what waits is asked for at intervals. */
const refreshInterval = 20_000;

async function getAccount() {
  try {
    return await api.get('/me');
  } catch (error) {
    if (hasCode(error, 'unauthenticated')) return null;
    throw error;
  }
}

/** Shows the sign-in in place of the page, so that the address that was asked for is kept. */
export function SignedIn() {
  const query = useQuery({
    queryKey: accountKey,
    queryFn: getAccount,
    refetchInterval: ({ state }) => !!state.data && refreshInterval,
  });
  const [wasSignedIn, setWasSignedIn] = useState(false);
  if (query.data && !wasSignedIn) setWasSignedIn(true);
  return (
    <Loaded query={query}>
      {(account) =>
        account ? (
          <AccountContext key={account.member.id} value={account}>
            <Outlet />
          </AccountContext>
        ) : (
          <SignIn expired={wasSignedIn} />
        )
      }
    </Loaded>
  );
}
