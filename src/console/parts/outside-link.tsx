import type { ReactNode } from 'react';

/** A guest's page gets no handle on this one. Any scheme but the web's stays text. */
export function OutsideLink({ url, label = url }: { url: string; label?: string }): ReactNode {
  if (!/^https?:\/\/\S+$/i.test(url)) return label;
  return (
    <a href={url} target="_blank" rel="noopener noreferrer" className="outside" title={url}>
      {label}
    </a>
  );
}
