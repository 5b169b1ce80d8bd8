import type { ReactNode } from 'react';
import { plain } from '../format.ts';

export function Output({ text }: { text: string }): ReactNode {
  return (
    <div className="output" tabIndex={0} role="log" aria-label="Output">
      <pre>{plain(text)}</pre>
    </div>
  );
}
