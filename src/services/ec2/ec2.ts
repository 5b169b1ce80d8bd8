import type { Compute } from '../../compute/compute.ts';
import type { ServiceContext } from '../context.ts';

export interface Ec2Dependencies {
  /** Absent under `--no-boot`. */
  compute: Compute | undefined;
  /** OCI references by image id, from `--image`. */
  imageOverrides: ReadonlyMap<string, string>;
  findInstanceProfile(nameOrArn: string): { arn: string; id: string; roleName?: string } | undefined;
}

export class Ec2 {
  constructor(
    readonly context: ServiceContext,
    readonly dependencies: Ec2Dependencies,
  ) {}
}
