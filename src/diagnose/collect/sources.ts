import type { Services } from '../../aws/services.ts';
import type { Compute } from '../../compute/compute.ts';
import type { Engine } from '../../engine/engine.ts';

/** Where the stored facts are: the stacks' records, and the services' state with the guests' reports. */
export interface Records {
  engine: Engine;
  services: Services;
}

/** The records, and the running guests and routers, which can be asked for more. */
export interface Sources extends Records {
  /** Absent under `--no-boot`. */
  compute: Compute | undefined;
}

/** The sources, and the address that stands for this host when it visits a stack. */
export interface VisitorSources extends Sources {
  status: { options: { myAddress?: string } };
}
