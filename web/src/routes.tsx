import { lazy } from 'react';
import type { RouteObject } from 'react-router';
import { AppLanding } from './app/entrances';
import { SignedIn } from './session/SignedIn';
import { Broken, NotFound } from './shell/deadEnds';
import { Workbench } from './workbench/Workbench';

const Setup = lazy(async () => ({ default: (await import('./session/links')).Setup }));
const ChoosePassword = lazy(async () => ({ default: (await import('./session/links')).ChoosePassword }));
const Proved = lazy(() => import('./session/Proved'));
const Start = lazy(() => import('./chat/Start'));
const Conversation = lazy(() => import('./chat/Conversation'));
const Inbox = lazy(() => import('./proposal/Inbox'));
const ProposalPage = lazy(() => import('./proposal/ProposalPage'));
const Activity = lazy(() => import('./activity/Activity'));
const Rules = lazy(() => import('./rule/Rules'));
const Authorised = lazy(() => import('./account/Authorised'));
const Account = lazy(() => import('./account/Account'));
const Connected = lazy(() => import('./outside/Connected'));
const Focus = lazy(() => import('./outside/Focus'));
const Consent = lazy(() => import('./outside/Consent'));
const Decide = lazy(() => import('./outside/Decide'));
const Reference = lazy(() => import('./reference/Reference'));
const Console = lazy(() => import('./console'));

export const routes: RouteObject[] = [
  {
    ErrorBoundary: Broken,
    children: [
      { path: 'setup', Component: Setup },
      { path: 'proved', Component: Proved },
      { path: 'reference', Component: Reference },
      { path: 'password', Component: ChoosePassword },
      {
        Component: SignedIn,
        children: [
          { path: 'console/*', Component: Console },
          {
            Component: Focus,
            children: [
              { path: 'authorize', Component: Consent },
              { path: 'decide/:id', Component: Decide },
            ],
          },
          {
            Component: Workbench,
            children: [
              { index: true, Component: Start },
              { path: 'conversations/:id', Component: Conversation },
              { path: 'apps/*', Component: AppLanding },
              { path: 'inbox', Component: Inbox },
              { path: 'proposals/:id', Component: ProposalPage },
              { path: 'activity', Component: Activity },
              { path: 'rules', Component: Rules },
              { path: 'connected', Component: Connected },
              { path: 'account', Component: Account },
              { path: 'account/authorised', Component: Authorised },
              { path: '*', Component: NotFound },
            ],
          },
        ],
      },
    ],
  },
];
