import type { Compute } from '../compute/compute.ts';
import type { Engine } from '../engine/engine.ts';
import type { ServerStatus } from '../protocol/control.ts';
import type { Home } from '../protocol/home.ts';
import type { Egress } from '../services/egress/egress.ts';
import type { Services } from '../services/services.ts';
import type { CfnHupPrompts } from './cfn-hup-prompts.ts';

/** A running server's parts. */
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
