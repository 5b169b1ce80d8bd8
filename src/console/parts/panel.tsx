import { type ReactNode, useEffect } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-hash-location';

/** The details of what is selected, beside the view. Escape closes it. */
export function Panel(props: { title: string; closed: string; children: ReactNode }): ReactNode {
  const { title, closed, children } = props;
  useEffect(() => {
    const close = ({ key, defaultPrevented }: KeyboardEvent): void => {
      if (key === 'Escape' && !defaultPrevented) navigate(closed);
    };
    addEventListener('keydown', close);
    return () => removeEventListener('keydown', close);
  }, [closed]);
  return (
    <aside className="panel" aria-label="Details">
      <header className="row">
        <h2 className="grows">{title}</h2>
        <Link href={closed} className="close" aria-label="Close">
          ×
        </Link>
      </header>
      {children}
    </aside>
  );
}
