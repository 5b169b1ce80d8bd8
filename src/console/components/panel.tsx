import { type ReactNode, useEffect, useRef } from 'react';
import { Link } from 'wouter';
import { navigate } from 'wouter/use-hash-location';

/** Shows the details of what is selected, beside the view. Escape closes it. */
export function Panel(props: { title: string; closed: string; children: ReactNode }): ReactNode {
  const { title, closed, children } = props;
  const panel = useRef<HTMLElement>(null);
  // The panel comes after every row or node, so the focus is brought here and later given back.
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    panel.current?.focus();
    return () => {
      if (document.activeElement === document.body) opener?.focus({ preventScroll: true });
    };
  }, [title]);
  useEffect(() => {
    const close = ({ key, defaultPrevented }: KeyboardEvent): void => {
      if (key === 'Escape' && !defaultPrevented) navigate(closed);
    };
    addEventListener('keydown', close);
    return () => removeEventListener('keydown', close);
  }, [closed]);
  return (
    <aside ref={panel} tabIndex={-1} className="panel" aria-label="Details">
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
