import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import { validationError } from '../../lib/api-error.ts';
import type { Services } from '../services.ts';

// These checks keep a stack that has booted from a server with `--no-boot`, and the other way round.

type GuestServices = Pick<Services, 'ec2' | 'rds'>;

/** A server with `--no-boot` would forget the stack's guests, and leave them running. */
export function refuseBootedStack(engine: Engine, services: GuestServices, stack: Stack): void {
  if (services.ec2.dependencies.compute || !bootStates(engine, services, stack).includes(true)) return;
  throw validationError(
    `${stack.name} has booted guests, and Stackyard now serves with --no-boot.`,
    'Run `stackyard stop`, then serve without --no-boot, as in `stackyard serve --detach --egress packages`.',
  );
}

/** An update's verdict must rest on guests that booted, or on none. */
export function refuseOtherBootMode(engine: Engine, services: GuestServices, stack: Stack): void {
  refuseBootedStack(engine, services, stack);
  const warning = unbootedWarning(engine, services, stack);
  if (warning) throw validationError(warning);
}

/** Gives a warning if the server boots guests, and the stack's were only recorded. */
export function unbootedWarning(engine: Engine, services: GuestServices, stack: Stack): string | undefined {
  if (!services.ec2.dependencies.compute || !bootStates(engine, services, stack).includes(false)) return undefined;
  return `${stack.name} was made while Stackyard served with --no-boot, so nothing in it has booted. Run \`stackyard down ${stack.name}\` and deploy it again, or give this deployment another name.`;
}

/** Whether each of the stack's instances and databases has a guest. One that is still starting may yet get one. */
function bootStates(engine: Engine, { ec2, rds }: GuestServices, root: Stack): boolean[] {
  return engine.stacks.family(root).flatMap(({ id, region }) => [
    ...ec2.instances
      .ofStack(id)
      .filter(({ state, image }) => (image ? state !== 'terminated' : state === 'running' || state === 'stopped'))
      .map(({ image }) => image !== undefined),
    ...engine.resources
      .list(id)
      .filter(
        ({ type, created, status }) =>
          type === 'AWS::RDS::DBInstance' && created && !/^DELETE_(COMPLETE|SKIPPED)$/.test(status),
      )
      .flatMap(({ physicalId = '' }) => rds.databases.find(region, physicalId) ?? [])
      .map(({ server }) => server !== undefined),
  ]);
}
