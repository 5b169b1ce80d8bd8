import type { DeployedBootstrap } from '../../bootstrap/deployed.ts';
import { type KernelNeed, needOfVolumes } from '../../bootstrap/kernel-needs.ts';
import { type GuestMode, guestKindFor } from '../../lib/guest-kinds.ts';
import type { Instance } from './model.ts';
import type { OwnImage } from './own-images.ts';
import type { Region } from './region.ts';

// This file decides whether an instance's guest is a container or a virtual machine.

/** An `unforeseen` need was in code that could not be read, and a container has met it. */
export type GuestNeed = KernelNeed | { feature: 'unforeseen' | 'image'; reason: string };

const FROM_MACHINE: GuestNeed = { feature: 'image', reason: 'its image was made from one' };

/** What a launcher knows about the guest that it wants. */
export interface GuestRequest {
  guests?: GuestMode;
  kernelNeed?: GuestNeed;
}

interface Launch {
  bootstrap: DeployedBootstrap;
  dataDevices: string[];
  keepsRoot: boolean;
  image?: OwnImage;
}

/** An emulated processor runs a bootstrap about this many times slower, so what waits for one waits so much longer. */
export const EMULATION_FACTOR = 10;

export function slownessOf({ image, state }: Instance): number {
  return image?.emulated && state !== 'terminated' ? EMULATION_FACTOR : 1;
}

export function chooseGuest(
  region: Region,
  request: GuestRequest & Pick<Instance, 'stackId' | 'logicalId'>,
  { bootstrap, dataDevices, keepsRoot, image }: Launch,
): Pick<Instance, 'kind' | 'kernelNeed'> {
  // A machine's disk boots only in a machine.
  if (image?.kind === 'vm') return { kind: 'vm', kernelNeed: FROM_MACHINE };
  const kernelNeed =
    bootstrap.kernelNeed() ??
    needOfVolumes(dataDevices, keepsRoot) ??
    request.kernelNeed ??
    inheritedNeed(region, request);
  return { kind: guestKindFor(request.guests ?? 'auto', kernelNeed !== undefined), kernelNeed };
}

/** A disk image has its own kernel, so no option can make it a container. */
export function guestOfDiskImage({ request }: Instance['imageChoice']): ReturnType<typeof chooseGuest> | undefined {
  if (!('isDisk' in request)) return undefined;
  return { kind: 'vm', kernelNeed: { feature: 'image', reason: 'its image is a disk with a kernel of its own' } };
}

/** What one instance of a resource turned out to need, its replacements and the rest of its group need too. */
function inheritedNeed(
  { instances }: Region,
  { stackId, logicalId }: Pick<Instance, 'stackId' | 'logicalId'>,
): GuestNeed | undefined {
  if (stackId === undefined) return undefined;
  return instances
    .list()
    .find(
      (each) => each.stackId === stackId && each.logicalId === logicalId && each.kernelNeed?.feature === 'unforeseen',
    )?.kernelNeed;
}
