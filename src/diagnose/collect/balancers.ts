import { setTimeout as sleep } from 'node:timers/promises';
import { holderOfName } from '../../aws/cloudfront/origins.ts';
import { logicalName } from '../../aws/ec2/tags.ts';
import { facesInternet } from '../../aws/load-balancing/balancer-plan.ts';
import { type TargetHealth, WRONG_ZONE } from '../../aws/load-balancing/health.ts';
import type { Balancer, Registration } from '../../aws/load-balancing/model.ts';
import { type BalancingRegion, isClassic } from '../../aws/load-balancing/region.ts';
import type { Pool } from '../../aws/load-balancing/registrations.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { Diagnosis } from '../../protocol/control/control.ts';
import { place } from '../causes/place.ts';
import { type BalancerFault, portsOf, whyClosed } from './closed-balancer.ts';
import { diagnoseDistributions } from './distributions.ts';
import { currentSource } from './failures.ts';
import { explainCheck } from './health-checks.ts';
import { workingUrls } from './output-urls.ts';
import type { VisitorSources } from './sources.ts';
import { resourcePath } from './stack-family.ts';

// This file waits for a stack's load balancers to serve, and says why one does not.

/** A check that fails now may have begun before the server under it started, so `up` sits out a few more. */
const SECOND_CHANCE_MS = 5000;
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
 * and gives a warning for each balancer, target group or distribution that does not serve.
 */
export async function awaitBalancers(sources: VisitorSources, root: Stack, abort: AbortSignal): Promise<string[]> {
  const startedAt = Date.now();
  const isUndecided = ({ state, lastCheck = 'passed' }: TargetHealth): boolean =>
    (state === 'initial' || state === 'unhealthy') &&
    (lastCheck === 'passed' || Date.now() - startedAt < SECOND_CHANCE_MS);
  const pools = poolsOf(sources, root);
  while (Date.now() - startedAt < LONGEST_WAIT_MS && pools.some((pool) => targetsOf(sources, pool).some(isUndecided))) {
    await sleep(RECHECK_MS, undefined, { signal: abort });
  }
  const { warnings: besideUrls } = await workingUrls(sources, root);
  return [...(await diagnoseBalancers(sources, root)), ...(await diagnoseDistributions(sources, root))]
    .filter(({ message }) => !besideUrls.some((warning) => warning.endsWith(message.replace(CLOSED, ''))))
    .map(({ resource, message }) => `${resource}: ${message}`);
}

/** What keeps a stack's load balancers from serving. AWS calls such a stack complete. */
export async function diagnoseBalancers(sources: VisitorSources, root: Stack): Promise<Diagnosis[]> {
  if (!sources.compute) return [];
  const closed = placedIn(sources, root, (region) => region.balancers.list()).flatMap((placed) =>
    faultsOfBalancer(sources, placed).map((fault) => diagnosisOf(sources, placed, fault)),
  );
  const failing = await Promise.all(
    poolsOf(sources, root).map(async (placed) => {
      const trouble = await troubleWithTargets(sources, placed);
      return trouble ? [diagnosisOf(sources, placed, trouble)] : [];
    }),
  );
  return [...closed, ...failing.flat()];
}

function faultsOfBalancer(sources: VisitorSources, { region, document: balancer }: Placed<Balancer>): BalancerFault[] {
  if (balancer.scheme === 'internal') return [];
  const ports = portsOf(sources.services.ec2.networkPlan(region.ec2.name, balancer.vpcId), balancer);
  const faults = ports.flatMap((port) => whyClosed(sources, region, balancer, port) ?? []);
  // A template may well keep some ports from the internet.
  const [first] = faults;
  const { cloudFront } = sources.services;
  const origins = cloudFront.distributions.all().flatMap(({ config }) => config.Origins ?? []);
  const isOrigin = origins.some((origin) => holderOfName(cloudFront, origin)?.balancerId === balancer.id);
  if (first && faults.length === ports.length && !isOrigin) return [{ ...first, message: CLOSED + first.message }];
  const cutOff = region.nodesOf(balancer.id).find((node) => !facesInternet(region, node));
  if (!cutOff) return [];
  const subnet = logicalName(region.ec2.subnets.get(cutOff.subnetId));
  const message = `Its subnet ${subnet} has no route to an internet gateway. On AWS, the requests that go to that zone time out.`;
  return [{ cause: 'no-route', property: 'Subnets', message }];
}

async function troubleWithTargets(sources: VisitorSources, placed: Placed<Pool>): Promise<BalancerFault | undefined> {
  const { region, document: pool } = placed;
  const targets = targetsOf(sources, placed);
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
    const message = `${await explainCheck(sources, region, first.registration, first.lastCheck)} ${extent}`;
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
  { services }: VisitorSources,
  { region, document: pool }: Placed<Pool>,
): (TargetHealth & { registration: Registration })[] {
  return region
    .registrationsOf(pool.id)
    .filter(({ drainingUntil }) => !drainingUntil)
    .map((registration) => ({ registration, ...services.loadBalancing.healthOf(region, pool, registration) }));
}

function poolsOf(sources: VisitorSources, root: Stack): Placed<Pool>[] {
  return placedIn<Pool>(sources, root, (region) => [
    ...region.balancers.list().filter(isClassic),
    ...region.targetGroups.list(),
  ]);
}

/** The balancers or target groups that the stack or one of its nested stacks made. */
function placedIn<T extends Balancer | Pool>(
  sources: VisitorSources,
  root: Stack,
  all: (region: BalancingRegion) => T[],
): Placed<T>[] {
  const region = sources.services.loadBalancing.region(root.region);
  const documents = all(region);
  if (documents.length === 0) return [];
  return sources.engine.stacks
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
  { engine }: VisitorSources,
  { stack, document }: Placed<Balancer | Pool>,
  { cause, message, property }: BalancerFault,
): Diagnosis {
  const logicalId = logicalName(document);
  const source = currentSource(engine, stack);
  return {
    resource: resourcePath(engine, stack, logicalId),
    ...place(source, ['Resources', logicalId, ...(property ? ['Properties', property] : [])]),
    cause,
    message: engine.redactor.redact(stack.id, message),
  };
}
