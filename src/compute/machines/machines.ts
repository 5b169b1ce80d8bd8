import type { Readable, Writable } from 'node:stream';
import type { GuestKind } from '../../lib/guest-kinds.ts';
import type { Halt, Interruption } from '../../protocol/guest/reported-events.ts';
import type { GuestImage } from '../images/images.ts';

export type { GuestKind };

export interface GuestSpec {
  instanceId: string;
  vpcId: string;
  hostname: string;
  /** Set for a guest that has run before. If it is absent, `start` throws `GuestAbsent` and makes none. */
  mustExist?: boolean;
  image: GuestImage;
  /** A container unless given. A virtual machine needs an image that was made for one. */
  kind?: GuestKind;
  /** It may differ from one start to the next. Without it, a guest has as much as any may. */
  memoryBytes?: number;
  /** The size of a virtual machine's root disk. In a container, no file may be larger. */
  diskBytes?: number;
  /** A folder that lives in the guest's volume and outlives the guest. A new volume starts with what the image has there. */
  volumeFolder?: string;
  /** For a guest whose plan is still on its way. It starts meanwhile, and is linked if `isApplied` gives true. */
  pendingPlan?: { domain: string; isApplied: Promise<boolean> };
}

/** No one guest, database or function may have more of its host's memory than this. */
export function mostMemoryOf(hostBytes: number): number {
  return Math.floor((hostBytes * 0.75) / 2 ** 20) * 2 ** 20;
}

export class GuestAbsent extends Error {
  constructor(instanceId: string) {
    super(`The container of ${instanceId} was removed, and its disk with it.`);
  }
}

export interface GuestCommand {
  command: string[];
  /** With a terminal, all output arrives on `stdout`. */
  terminal?: { columns: number; rows: number; name: string };
}

export interface GuestProcess {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  exitCode: Promise<number>;
  resize(columns: number, rows: number): Promise<void>;
  /** Drops the streams, for a caller that no longer listens. */
  detach(): void;
}

/** The guests behind instances and databases. Every method is safe to call twice, and removing what is absent succeeds. */
export interface Machines {
  /** The memory of the computer that runs the guests, which may be a virtual or a remote one. */
  readonly memoryBytes: number;

  /** Creates the guest if need be, starts it and links it. Its plan must be given or pending. */
  start(spec: GuestSpec): Promise<void>;
  /** Takes up a guest that an earlier server left running. What became of it meanwhile is dealt with as if seen now. */
  resume(instanceId: string, vpcId: string, memoryBytes?: number): Promise<void>;
  reboot(instanceId: string): Promise<void>;
  /** Shuts the guest down and keeps its disk. */
  stop(instanceId: string): Promise<void>;
  remove(instanceId: string): Promise<void>;
  /**
   * Makes an image of a guest's root disk, and gives its reference. With `reboot`, a guest that runs is shut down
   * meanwhile. The image stays until `removeBaked`.
   */
  bake(instanceId: string, imageId: string, options: { reboot: boolean }): Promise<string>;
  removeBaked(imageId: string): Promise<void>;
  /** The listener hears of a guest that stays down or is removed from outside. One that reboots or dies is restarted. */
  onHalted(listener: (instanceId: string, halt: Halt) => void): void;
  /** The listener hears of the halts of running guests too, before the listeners of `onHalted` do. */
  onInterrupted(listener: (instanceId: string, what: Interruption) => void): void;

  exec(instanceId: string, command: GuestCommand): Promise<GuestProcess>;
  /**
   * These read the console, or a file (undefined if absent), of a running or a stopped guest. Of a text that is longer
   * than `maxBytes`, they give the beginning and the end, with a `CUT` on each side of the gap.
   */
  readConsole(instanceId: string, maxBytes: number): Promise<string>;
  readFile(instanceId: string, path: string, maxBytes: number): Promise<string | undefined>;
}
