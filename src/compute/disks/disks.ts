import type { AttachedDisks } from '../../protocol/disks.ts';

/**
 * The contents of EBS volumes and snapshots, each under its id. A guest's root has the id of its instance.
 * Every method is safe to call twice, and does nothing about absent contents.
 */
export interface Disks {
  /** Gives the ids of all contents, after making blank ones for those of `blank` that have none. */
  list(blank: string[]): Promise<string[]>;
  /** Says which disks a machine has from now on. One that runs gains, loses and resizes devices before this resolves. */
  attach(instanceId: string, disks: AttachedDisks | undefined): Promise<void>;
  /** Replaces `to` with a copy of one moment of `from`. The machines that write to `from` are paused meanwhile; a container is not. */
  copy(from: string, to: string, writers: string[]): Promise<void>;
  /** Gives contents another id, which takes no time and no room. */
  move(from: string, to: string): Promise<void>;
  remove(id: string): Promise<void>;
}
