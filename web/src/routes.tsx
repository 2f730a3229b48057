import { lazy } from 'react';
import type { RouteObject } from 'react-router';
import { SignedIn } from './session/SignedIn';
import { Broken, NotFound } from './shell/deadEnds';
import { Shell } from './shell/Shell';

const Setup = lazy(async () => ({ default: (await import('./session/links')).Setup }));
const ChoosePassword = lazy(async () => ({ default: (await import('./session/links')).ChoosePassword }));
const Console = lazy(() => import('./console'));

export const routes: RouteObject[] = [
  {
    ErrorBoundary: Broken,
    children: [
      { path: 'setup', Component: Setup },
      { path: 'password', Component: ChoosePassword },
      {
        Component: SignedIn,
        children: [
          { path: 'console/*', Component: Console },
          { index: true, element: <Shell navigation={null}>{null}</Shell> },
          {
            path: '*',
            element: (
              <Shell navigation={null}>
                <NotFound />
              </Shell>
            ),
          },
        ],
      },
    ],
  },
];
