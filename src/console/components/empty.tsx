import type { ReactNode } from 'react';

/** Stands where there is nothing to show, and says what to do about it. */
export function Empty(props: { title: string; command?: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <img src="icon.svg" alt="" width={44} height={44} />
      <h2>{props.title}</h2>
      <p>{props.children}</p>
      {props.command && <pre>{props.command}</pre>}
    </div>
  );
}
