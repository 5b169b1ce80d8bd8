import type { ReactNode } from 'react';
import { Link } from 'wouter';

export interface Tab {
  name: string;
  label: string;
  count?: number;
}

export function Tabs(props: { tabs: Tab[]; current: string; hrefOf: (name: string) => string }): ReactNode {
  return (
    <nav className="tabs" aria-label="Views">
      {props.tabs.map(({ name, label, count }) => (
        <Link key={name} href={props.hrefOf(name)} aria-current={name === props.current} data-tab={name}>
          {label} {count !== undefined && <span className="count">{count}</span>}
        </Link>
      ))}
    </nav>
  );
}
