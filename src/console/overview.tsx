import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { RootStack } from '../protocol/control/console.ts';
import { Empty } from './components/empty.tsx';
import { Heading } from './components/heading.tsx';
import { OutsideLink } from './components/outside-link.tsx';
import { Dot, Status } from './components/status.tsx';
import { moment } from './format.ts';
import { toDeploy, toInstance, toStack } from './page-paths.ts';

const INSTANCES_SHOWN = 4;

export function Overview({ stacks }: { stacks: RootStack[] }): ReactNode {
  if (stacks.length === 0) {
    return (
      <Empty title="No stacks yet" command="stackyard up template.yaml">
        <Link href={toDeploy()}>Deploy a template</Link> here, or from your terminal. Stacks from any client appear as
        they start.
      </Empty>
    );
  }
  return (
    <>
      <Heading title="Stacks" />
      <ul className="cards scrolls">
        {stacks
          .toSorted((a, b) => b.changedAt - a.changedAt)
          .map((stack) => (
            <Card key={toStack(stack)} stack={stack} />
          ))}
      </ul>
    </>
  );
}

function Card({ stack }: { stack: RootStack }): ReactNode {
  const { name, status, description, region, changedAt, urls, instances } = stack;
  return (
    <li className="card">
      <header className="row">
        <h2 className="clipped grows">
          <Link href={toStack(stack)}>{name}</Link>
        </h2>
        <Status status={status} />
      </header>
      {description && <p className="muted summary">{description}</p>}
      {Object.entries(urls).map(([key, url]) => (
        <OutsideLink key={key} url={url} />
      ))}
      {instances.slice(0, INSTANCES_SHOWN).map(({ id, resource, state, privateAddress }) => (
        <Link key={id} href={toInstance(id)} className="row quiet">
          <Dot status={state} />
          <span className="clipped grows">{resource}</span>
          <code className="muted">{privateAddress}</code>
        </Link>
      ))}
      {instances.length > INSTANCES_SHOWN && <p className="muted">and {instances.length - INSTANCES_SHOWN} more</p>}
      <footer className="muted">
        {region} · {moment(changedAt)}
      </footer>
    </li>
  );
}
