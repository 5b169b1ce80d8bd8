import { workingUrls } from '../../diagnose/collect/output-urls.ts';
import type { VisitorSources } from '../../diagnose/collect/sources.ts';
import { instancesOf } from '../../diagnose/collect/stack-family.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { StackListing } from '../../protocol/control/control.ts';
import { maskedOutputs } from './masked-outputs.ts';

/** The stacks of every region. Nested ones show through their root's instances. */
export function listStacks(sources: VisitorSources): Promise<StackListing[]> {
  const roots = sources.engine.stacks.live().filter(({ parent }) => !parent);
  return Promise.all(roots.map((stack) => listingOf(sources, stack)));
}

export async function listingOf(sources: VisitorSources, stack: Stack): Promise<StackListing> {
  return {
    name: stack.name,
    region: stack.region,
    status: stack.status,
    urls: maskedOutputs(sources.engine, stack, (await workingUrls(sources, stack)).urls).urls,
    instances: instancesOf(sources, stack)
      .filter(({ instance }) => instance.state !== 'terminated')
      .map(
        ({
          instance: { id, state, disk, stateReason, imageDescription, privateAddress, publicAddress },
          resource,
        }) => ({
          id,
          resource,
          state,
          image: imageDescription,
          privateAddress,
          publicAddress,
          diskLost: disk === 'lost' ? stateReason?.message : undefined,
        }),
      ),
  };
}
