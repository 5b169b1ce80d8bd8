import type { ReactNode } from 'react';
import type { ResourceView } from '../../protocol/control/console.ts';

/** Tags a resource that is less than the real thing. */
export function Marks({ recorded, standIn }: Partial<Pick<ResourceView, 'recorded' | 'standIn'>>): ReactNode {
  return (
    <>
      {recorded && (
        <span className="tag" title="Validated and given an id. It does nothing.">
          recorded
        </span>
      )}
      {standIn && (
        <span className="tag undoing" title="It boots another system than its image id means on AWS.">
          stand-in
        </span>
      )}
    </>
  );
}
