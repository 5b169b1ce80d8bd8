import type { Instance } from '../aws/ec2/ec2.ts';
import type { Records } from '../diagnose/collect/sources.ts';
import { instancesOf } from '../diagnose/collect/stack-family.ts';
import type { Stack } from '../engine/state/records.ts';
import { ApiError } from '../lib/api-error.ts';

/**
 * Finds a stack by its name, its id or the file that it remembers, which must be those of one stack only. With
 * `orDeleted`, the last that was deleted may stand in.
 */
export function findStackByName({ engine }: Records, name: string, region: string, { orDeleted = false } = {}): Stack {
  const isWanted = (stack: Stack): boolean =>
    [stack.name, stack.id, stack.file].includes(name) && stack.region === (region || stack.region);
  const live = engine.stacks.live().filter(isWanted);
  const names = new Set(live.map((stack) => stack.name));
  if (names.size > 1) throw notFound(`The stacks ${[...names].join(' and ')} came from ${name}. Name one of them.`);
  if (live.length > 1) {
    throw notFound(
      `There is a stack ${name} in ${live.map((stack) => stack.region).join(' and ')}. Choose with --region.`,
    );
  }
  const stack = live[0] ?? (orDeleted ? [...engine.stacks.history()].findLast(isWanted) : undefined);
  const wanted = name.startsWith('/') ? `from ${name}` : name;
  if (!stack) throw notFound(`There is no stack ${wanted}${region && ` in ${region}`}. \`stackyard ls\` lists them.`);
  return stack;
}

/** Finds an instance by its id, by `STACK/LogicalId`, or by `STACK` alone if that has one instance. */
export function findInstance(records: Records, target: string, region: string): Instance {
  const { instances } = records.services.ec2;
  const byId = instances.find(target) ?? instances.past.find(target);
  if (byId) return byId;
  if (/^i-[0-9a-f]{8,}$/.test(target)) throw notFound(`There is no instance ${target}.`);
  const [name = '', ...path] = target.split('/');
  const all = instancesOf(records, findStackByName(records, name, region, { orDeleted: true }));
  const resources = [...new Set(all.map(({ resource }) => resource))];
  const wanted = path.length === 0 && resources.length === 1 ? resources[0] : path.join('/');
  const candidates = all.filter(({ resource }) => resource === wanted).map(({ instance }) => instance);
  const instance =
    candidates.findLast(({ state }) => state === 'running') ??
    candidates.findLast(({ state }) => state !== 'terminated') ??
    candidates.at(-1);
  if (instance) return instance;
  if (resources.length === 0) throw notFound(`Stack ${name} has no instances.`);
  throw notFound(
    `${target} is not an instance. The stack has ${resources.map((each) => `${name}/${each}`).join(', ')}.`,
  );
}

function notFound(message: string): ApiError {
  return new ApiError('NotFound', message, { status: 404 });
}
