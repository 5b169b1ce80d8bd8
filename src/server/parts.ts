import type { Services } from '../aws/services.ts';
import type { Compute } from '../compute/compute.ts';
import type { Egress } from '../egress/egress.ts';
import type { Engine } from '../engine/engine.ts';
import type { Home } from '../lib/home.ts';
import type { CfnHupPrompts } from '../operations/guests/cfn-hup-prompts.ts';
import type { ServerStatus } from '../protocol/control/control.ts';

/** All of a running server's parts. Only the routing of requests takes them whole. */
export interface Parts {
  home: Home;
  status: ServerStatus;
  services: Services;
  engine: Engine;
  egress: Egress;
  prompts: CfnHupPrompts;
  /** Absent under `--no-boot`. */
  compute: Compute | undefined;
}
