import { ApiError } from '../../lib/api-error.ts';
import type { Region } from './region.ts';

// This file limits how many instances run at once, by `--max-guests` or by the memory there is.

/** An idle guest holds a fraction of this. One that installs packages or runs a database needs about all of it. */
const BYTES_PER_GUEST = 256 * 1024 * 1024;
/** The limit when nothing boots. Records cost almost no memory, but a mistyped size should still be refused. */
const MAX_INSTANCES_WITHOUT_GUESTS = 1000;

export function guestLimitFor(memoryBytes: number | undefined): number {
  return memoryBytes === undefined
    ? MAX_INSTANCES_WITHOUT_GUESTS
    : Math.max(1, Math.floor(memoryBytes / BYTES_PER_GUEST));
}

/** Refuses to start more instances than the limit, which all regions share. */
export function checkCapacity(regions: Region[], limit: number, more: number): void {
  const running = regions
    .flatMap((region) => region.instances.list())
    .filter(({ state }) => state === 'pending' || state === 'running').length;
  if (running + more <= limit) return;
  throw new ApiError(
    'InstanceLimitExceeded',
    `You have requested more instances (${running + more}) than Stackyard's limit of ${limit} allows.`,
    {
      explanation:
        'Take a stack down, or serve with a higher --max-guests. The cases of `test` share the default, so there use fewer --jobs.',
    },
  );
}
