import type { ReactNode } from 'react';

/** Links to a guest's page, which gets no handle on this one. A URL that is not HTTP stays text. */
export function OutsideLink({ url, label = url }: { url: string; label?: string }): ReactNode {
  if (!/^https?:\/\/\S+$/i.test(url)) return label;
  // The page came from a shared server, and the URL is on that machine's loopback.
  if (location.protocol === 'https:') return <span title="Open it with `stackyard forward`">{label}</span>;
  return (
    <a href={url} target="_blank" rel="noopener noreferrer" className="outside">
      {label}
    </a>
  );
}
