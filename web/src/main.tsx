import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode, Suspense } from 'react';
import { createRoot } from 'react-dom/client';
import { createBrowserRouter, RouterProvider } from 'react-router';
import { Theme } from './theme/Theme';
import { queryClient } from './api/queries';
import { routes } from './routes';

const router = createBrowserRouter(routes, { basename: new URL(document.baseURI).pathname.replace(/\/$/, '') });

createRoot(document.getElementById('root') as HTMLElement).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <Theme>
        <Suspense>
          <RouterProvider router={router} />
        </Suspense>
      </Theme>
    </QueryClientProvider>
  </StrictMode>,
);
