import { type ReactNode, useLayoutEffect, useState } from 'react';
import { Link, useLocation } from 'wouter';
import type { StackSummary } from '../protocol/control/console.ts';
import type { ServerStatus } from '../protocol/control/control.ts';
import { useAnswer } from './client.ts';
import { Dot } from './components/status.tsx';
import { toDeploy, toStack } from './page-paths.ts';

const SCHEMES = { System: 'light dark', Light: 'light', Dark: 'dark' };

export function Sidebar({ stacks }: { stacks: StackSummary[] }): ReactNode {
  const { data: status } = useAnswer<ServerStatus>('status', {}, '');
  const regions = [...new Set(stacks.map(({ region }) => region))];
  return (
    <aside className="sidebar">
      <button type="button" className="skip" onClick={() => document.querySelector<HTMLElement>('main h1')?.focus()}>
        Skip to the page
      </button>
      <Link href="/" className="brand">
        <img src="icon.svg" alt="" width={22} height={22} />
        Stackyard
      </Link>
      <Link href={toDeploy()} className="button">
        Deploy a template
      </Link>
      <nav aria-label="Stacks">
        {regions.map((region) => (
          <section key={region}>
            <h2>{region}</h2>
            <Tree stacks={stacks.filter((stack) => stack.region === region)} />
          </section>
        ))}
      </nav>
      <footer>
        {status && (
          <p>
            {status.engine
              ? `${status.engine}, egress ${status.options.egress}`
              : '--no-boot: instances are only records'}
          </p>
        )}
        <Theme />
      </footer>
    </aside>
  );
}

function Tree({ stacks }: { stacks: StackSummary[] }): ReactNode {
  const [location] = useLocation();
  return (
    <ul>
      {stacks.map((stack) => (
        <li key={stack.name}>
          <Link href={toStack(stack)} aria-current={`${location}/`.startsWith(`${toStack(stack)}/`)} title={stack.name}>
            <Dot status={stack.status} />
            <span className="clipped">{stack.logicalId ?? stack.name}</span>
          </Link>
          {stack.nested.length > 0 && <Tree stacks={stack.nested} />}
        </li>
      ))}
    </ul>
  );
}

function Theme(): ReactNode {
  const [scheme, setScheme] = useState(localStorage.getItem('scheme') ?? SCHEMES.System);
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = scheme;
    localStorage.setItem('scheme', scheme);
  }, [scheme]);
  return (
    <div className="segments" role="group" aria-label="Theme">
      {Object.entries(SCHEMES).map(([name, value]) => (
        <button key={name} type="button" aria-pressed={value === scheme} onClick={() => setScheme(value)}>
          {name}
        </button>
      ))}
    </div>
  );
}
