import { setTimeout as sleep } from 'node:timers/promises';
import { place } from '../../diagnose/place.ts';
import type { Stack } from '../../engine/records.ts';
import type { Diagnosis } from '../../protocol/control.ts';
import { type TargetHealth, WRONG_ZONE } from '../../services/load-balancing/health.ts';
import type { Balancer, Registration } from '../../services/load-balancing/model.ts';
import { facesInternet } from '../../services/load-balancing/plan.ts';
import { type BalancingRegion, isClassic } from '../../services/load-balancing/region.ts';
import type { Pool } from '../../services/load-balancing/registrations.ts';
import { logicalName } from '../../services/ec2/tags.ts';
import { explainCheck } from '../health-checks.ts';
import type { Parts } from '../parts.ts';
import { type Closure, portsOf, whyClosed } from './closed-balancer.ts';
import { sourceOf } from './failures.ts';
import { resourcePath } from './targets.ts';
import { workingUrls } from './urls.ts';

/** A check that fails now may have begun before the server under it started, so `up` sits out a few more. */
const SECOND_CHANCE_MS = 2000;
const LONGEST_WAIT_MS = 15_000;
const RECHECK_MS = 50;
const CLOSED = 'It is closed: ';

interface Placed<T> {
  stack: Stack;
  region: BalancingRegion;
  document: T;
}

/**
 * A stack completes before its targets have passed their checks. The user wants a URL that works, so this waits,
 * and gives a warning for each balancer or target group that does not serve.
 */
export async function awaitBalancers(parts: Parts, root: Stack, abort: AbortSignal): Promise<string[]> {
  const startedAt = Date.now();
  const isUndecided = ({ state, lastCheck = 'passed' }: TargetHealth): boolean =>
    (state === 'initial' || state === 'unhealthy') &&
    (lastCheck === 'passed' || Date.now() - startedAt < SECOND_CHANCE_MS);
  const pools = poolsOf(parts, root);
  while (Date.now() - startedAt < LONGEST_WAIT_MS && pools.some((pool) => targetsOf(parts, pool).some(isUndecided))) {
    await sleep(RECHECK_MS, undefined, { signal: abort });
  }
  const { warnings: besideUrls } = await workingUrls(parts, root);
  return (await diagnoseBalancers(parts, root))
    .filter(({ message }) => !besideUrls.some((warning) => warning.endsWith(message.replace(CLOSED, ''))))
    .map(({ resource, message }) => `${resource}: ${message}`);
}

/** What keeps a stack's load balancers from serving. AWS calls such a stack complete. */
export async function diagnoseBalancers(parts: Parts, root: Stack): Promise<Diagnosis[]> {
  if (!parts.compute) return [];
  const closed = placedIn(parts, root, (region) => region.balancers.list()).flatMap((placed) =>
    closuresOf(parts, placed).map((closure) => diagnosisOf(parts, placed, closure)),
  );
  const failing = await Promise.all(
    poolsOf(parts, root).map(async (placed) => {
      const trouble = await troubleWithTargets(parts, placed);
      return trouble ? [diagnosisOf(parts, placed, trouble)] : [];
    }),
  );
  return [...closed, ...failing.flat()];
}

function closuresOf(parts: Parts, { region, document: balancer }: Placed<Balancer>): Closure[] {
  if (balancer.scheme === 'internal') return [];
  const ports = portsOf(parts.services.ec2.networkPlan(region.ec2.name, balancer.vpcId), balancer);
  const closures = ports.flatMap((port) => whyClosed(parts, region, balancer, port) ?? []);
  // A template may well keep some ports from the internet.
  const [first] = closures;
  if (first && closures.length === ports.length) return [{ ...first, message: CLOSED + first.message }];
  const cutOff = region.nodesOf(balancer.id).find((node) => !facesInternet(region, node));
  if (!cutOff) return [];
  const subnet = logicalName(region.ec2.subnets.get(cutOff.subnetId));
  const message = `Its subnet ${subnet} has no route to an internet gateway. On AWS, the requests that go to that zone time out.`;
  return [{ cause: 'no-route', property: 'Subnets', message }];
}

async function troubleWithTargets(parts: Parts, placed: Placed<Pool>): Promise<Closure | undefined> {
  const { region, document: pool } = placed;
  const targets = targetsOf(parts, placed);
  const failing = targets.flatMap(({ registration, lastCheck = 'passed' }) =>
    lastCheck === 'passed' ? [] : { registration, lastCheck },
  );
  const [first] = failing;
  if (first) {
    const all =
      'classic' in pool
        ? 'No instance is in service, so the balancer serves nothing.'
        : 'With no healthy target, the balancer tries them all.';
    const extent = failing.length === targets.length ? all : `${failing.length} of its ${targets.length} targets fail.`;
    const message = `${await explainCheck(parts, region, first.registration, first.lastCheck)} ${extent}`;
    return { cause: 'health-check', property: 'classic' in pool ? 'HealthCheck' : 'HealthCheckPath', message };
  }
  const astray = targets.find(({ description }) => description === WRONG_ZONE)?.registration.targetId;
  if (!astray) return undefined;
  const { zone } = region.ec2.instances.get(astray);
  return {
    cause: 'health-check',
    message: `Its target ${astray} gets no traffic: the load balancer has no subnet in ${zone}.`,
  };
}

function targetsOf(
  { services }: Parts,
  { region, document: pool }: Placed<Pool>,
): (TargetHealth & { registration: Registration })[] {
  return region
    .registrationsOf(pool.id)
    .filter(({ drainingUntil }) => !drainingUntil)
    .map((registration) => ({ registration, ...services.loadBalancing.healthOf(region, pool, registration) }));
}

function poolsOf(parts: Parts, root: Stack): Placed<Pool>[] {
  return placedIn<Pool>(parts, root, (region) => [
    ...region.balancers.list().filter(isClassic),
    ...region.targetGroups.list(),
  ]);
}

/** Those of `all` that the stack or one of its nested stacks made. */
function placedIn<T extends Balancer | Pool>(
  parts: Parts,
  root: Stack,
  all: (region: BalancingRegion) => T[],
): Placed<T>[] {
  const region = parts.services.loadBalancing.region(root.region);
  const documents = all(region);
  if (documents.length === 0) return [];
  return parts.engine.stacks
    .family(root)
    .flatMap((stack) =>
      documents
        .filter(({ tags }) =>
          tags.some(({ Key, Value }) => Key === 'aws:cloudformation:stack-id' && Value === stack.id),
        )
        .map((document) => ({ stack, region, document })),
    );
}

function diagnosisOf(
  { engine }: Parts,
  { stack, document }: Placed<Balancer | Pool>,
  { cause, message, property }: Closure,
): Diagnosis {
  const logicalId = logicalName(document);
  const source = sourceOf(engine, { templateId: stack.definition?.templateId, file: stack.definition?.origin?.file });
  return {
    resource: resourcePath(engine, stack, logicalId),
    ...place(source, ['Resources', logicalId, ...(property ? ['Properties', property] : [])]),
    cause,
    message: engine.redactor.redact(stack.id, message),
  };
}
