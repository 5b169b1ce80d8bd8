import { Component, lazy, type ReactNode, Suspense } from 'react';
import { Route, Switch } from 'wouter';
import type { RootStack } from '../protocol/control/console.ts';
import { Refusal, useLive } from './client.ts';
import { Empty } from './components/empty.tsx';
import { InstancePage } from './instance/instance-page.tsx';
import { Overview } from './overview.tsx';
import { Sidebar } from './sidebar.tsx';
import { StackPage } from './stack/stack-page.tsx';

const DeployPage = lazy(() => import('./deploy/deploy-page.tsx'));

export function App(): ReactNode {
  const { data: stacks, error } = useLive<RootStack[]>('stacks');
  if (error instanceof Refusal && error.status === 401) {
    return (
      <Empty title="Open the console from your terminal" command="stackyard console">
        This page can open a root shell, so it needs a token. Each start of the server makes a new one.
      </Empty>
    );
  }
  return (
    <div className="app">
      <Sidebar stacks={stacks ?? []} />
      <main>
        {error && (
          <p className="banner" role="alert">
            {error instanceof Refusal ? (
              error.message
            ) : (
              <>
                The server does not answer, so what you see may be out of date. Guests keep running. Run{' '}
                <code>stackyard console</code> to start it again.
              </>
            )}
          </p>
        )}
        <ErrorBoundary>
          <Suspense>
            <Switch>
              <Route path="/">{stacks && <Overview stacks={stacks} />}</Route>
              <Route path="/deploy/:region?/:name?">
                {({ region, name }) => <DeployPage key={`${region}/${name}`} region={region} name={name} />}
              </Route>
              <Route<{
                region: string;
                name: string;
                tab?: string;
                item?: string;
              }> path="/stacks/:region/:name/:tab?/:item?">
                {({ region, name, tab, item }) => (
                  <StackPage key={`${region}/${name}`} address={{ region, name }} tab={tab} item={item} />
                )}
              </Route>
              <Route path="/instances/:id/:tab?">{({ id, tab }) => <InstancePage key={id} id={id} tab={tab} />}</Route>
              <Route>
                <Empty title="There is nothing at this address">Choose a stack from the list.</Empty>
              </Route>
            </Switch>
          </Suspense>
        </ErrorBoundary>
      </main>
    </div>
  );
}

/** Catches errors, above all that of a script which cannot be loaded because the server has stopped or been rebuilt. */
class ErrorBoundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? <Empty title="Reload the page to see this">{error.message}</Empty> : this.props.children;
  }
}
