import type { Stack } from '../../engine/records.ts';
import type { StackListing } from '../../protocol/control.ts';
import type { Parts } from '../parts.ts';
import { instancesOf } from './targets.ts';
import { workingUrls } from './urls.ts';

/** The stacks of every region. Nested ones show through their root's instances. */
export function listStacks(parts: Parts): Promise<StackListing[]> {
  const roots = parts.engine.stacks.live().filter(({ parent }) => !parent);
  return Promise.all(roots.map((stack) => listingOf(parts, stack)));
}

export async function listingOf(parts: Parts, stack: Stack): Promise<StackListing> {
  return {
    name: stack.name,
    region: stack.region,
    status: stack.status,
    urls: (await workingUrls(parts, stack)).urls,
    instances: instancesOf(parts, stack)
      .filter(({ instance }) => instance.state !== 'terminated')
      .map(({ instance: { id, state, imageDescription, privateAddress, publicAddress }, resource }) => ({
        id,
        resource,
        state,
        image: imageDescription,
        privateAddress,
        publicAddress,
      })),
  };
}
