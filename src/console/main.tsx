import { createRoot } from 'react-dom/client';
import { mutate, SWRConfig } from 'swr';
import { Router } from 'wouter';
import { useHashLocation } from 'wouter/use-hash-location';
import { App } from './app.tsx';
import { RETRY_SOON } from './client.ts';
import { takeTokenFromAddress } from './token.ts';

const askAgain = (): void => void mutate(() => true);

await takeTokenFromAddress();
// A new link may be pasted into this tab, or opened in another.
addEventListener('hashchange', () => void takeTokenFromAddress().then((taken) => taken && askAgain()));
addEventListener('storage', askAgain);

createRoot(document.getElementById('root')!).render(
  <SWRConfig value={RETRY_SOON}>
    <Router hook={useHashLocation}>
      <App />
    </Router>
  </SWRConfig>,
);
