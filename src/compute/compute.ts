import type { Disks } from './disks/disks.ts';
import type { Images } from './images/images.ts';
import type { Machines } from './machines/machines.ts';
import type { Networks } from './networks/networks.ts';
import type { Sandboxes } from './sandboxes/sandboxes.ts';
import type { Storage } from './storage/storage.ts';

export type EgressMode = 'open' | 'packages' | 'none';

export interface KnownGuest {
  id: string;
  /** Set if the guest has been made, and is not on its way up or out. */
  expected?: 'running' | 'stopped';
}

/** A guest or a router that has this server's id, and that the home did not ask for. */
export interface Unadopted {
  /** The guest's or the VPC's id. */
  id: string;
  /** The name by which a user finds it. */
  name: string;
}

/** All that really runs, in six parts. A caller takes the part that it uses. */
export interface Compute {
  images: Images;
  machines: Machines;
  networks: Networks;
  storage: Storage;
  disks: Disks;
  sandboxes: Sandboxes;
  /**
   * Takes up those of an earlier server's guests and routers that the home knows, and lists the others without touching
   * them. It must be called before any plan is applied. A guest that is expected and absent halts before this returns.
   * Functions' sandboxes hold nothing, and are removed.
   */
  adopt(known: { guests: KnownGuest[]; vpcIds: string[] }): Unadopted[];
}
