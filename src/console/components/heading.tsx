import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';

interface Props {
  title: string;
  /** The pages above this one. */
  trail?: { label: string; href: string }[];
  status?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Heading({ title, trail = [], status, actions, children }: Props): ReactNode {
  useEffect(() => {
    document.title = `${title} · Stackyard`;
    return () => void (document.title = 'Stackyard');
  }, [title]);
  return (
    <header className="heading">
      <div className="row wraps">
        {trail.map(({ label, href }) => (
          <Link key={href} href={href} className="crumb">
            {label}
          </Link>
        ))}
        <h1 tabIndex={-1}>{title}</h1>
        {status}
        {actions && <span className="row wraps actions">{actions}</span>}
      </div>
      {children}
    </header>
  );
}
