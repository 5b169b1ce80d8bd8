import { type ServiceContext, scaledMs } from '../common/context.ts';
import type { Ec2, Instance } from '../ec2/ec2.ts';
import { slownessOf } from '../ec2/guest-kind.ts';
import type { GuestReports } from '../ec2/guest-reports.ts';
import type { Balancers } from './balancers.ts';
import type { Group } from './group.ts';
import type { Member } from './model.ts';

// This file decides whether a group's instance is unhealthy, by EC2's state and by its load balancers.

/** User data that powers its guest off would otherwise have the group boot one after another without a pause. */
const MIN_LIFETIME_MS = 10_000;
/** About how long AWS's load balancers take to call a new instance unhealthy. */
const FIRST_UNHEALTHY_SECONDS = 60;

export const ELB_FAILURE = 'an ELB system health check failure';

export interface HealthDependencies {
  context: ServiceContext;
  ec2: Ec2;
  balancers: Balancers;
  guestReports: GuestReports;
}

/** Says why a member that is in service is unhealthy, if it is, in the words of an activity's cause. */
export function checkHealth(dependencies: HealthDependencies, group: Group, member: Member): string | undefined {
  const instance = dependencies.ec2.instances.find(member.id);
  if (instance?.renewed && instance.state === 'pending') return undefined;
  if (instance?.state !== 'running') {
    const haltedItself = instance?.stateReason?.code === 'Client.InstanceInitiatedShutdown';
    if (haltedItself && Date.now() - instance.launchedAt < MIN_LIFETIME_MS) return undefined;
    return 'an EC2 health check indicating it has been terminated or stopped';
  }
  const failing =
    group.record.settings.HealthCheckType.includes('ELB') && dependencies.balancers.findsUnhealthy(group, member);
  if (!failing) return undefined;
  const grace = group.record.settings.HealthCheckGracePeriod;
  const since = instance.renewed ? instance.launchedAt : (member.inServiceAt ?? 0);
  const ageMs = (Date.now() - since) / slownessOf(instance);
  if (!isInGrace(dependencies, instance, grace, ageMs)) return ELB_FAILURE;
  if (ageMs >= grace * 1000) warnOfExtraGrace(dependencies, instance, grace);
  return undefined;
}

/**
 * Says whether a new instance has warmed up. A time scale shortens that only for one whose bootstrap has ended and that
 * its load balancers have found healthy.
 */
export function isWarm(dependencies: HealthDependencies, group: Group, member: Member, seconds: number): boolean {
  const { context, ec2, balancers, guestReports } = dependencies;
  const ageMs = Date.now() - (member.inServiceAt ?? Infinity);
  if (member.unhealthy || ageMs < scaledMs(context, seconds)) return false;
  const isDoubted = balancers.doubts(group, member);
  if (ageMs >= seconds * 1000) return !isDoubted || !group.record.settings.HealthCheckType.includes('ELB');
  const hasBooted = guestReports
    .events(member.id)
    .some((event) => event.kind === 'cloud-init' && event.state === 'finished');
  return !isDoubted && (hasBooted || !ec2.instances.find(member.id)?.image);
}

/** A time scale shortens the grace period but not a bootstrap, which keeps the time that it would have on AWS. */
function isInGrace(
  { context, guestReports }: HealthDependencies,
  instance: Instance,
  grace: number,
  ageMs: number,
): boolean {
  if (ageMs < scaledMs(context, grace)) return true;
  if (ageMs >= Math.max(grace, FIRST_UNHEALTHY_SECONDS) * 1000 || !instance.image) return false;
  const ended = guestReports
    .since(instance.id, 0)
    .find(({ event }) => event.kind === 'cloud-init' && event.state === 'finished');
  return !ended || Date.now() - ended.timestamp < scaledMs(context, Math.max(grace, FIRST_UNHEALTHY_SECONDS));
}

function warnOfExtraGrace({ guestReports }: HealthDependencies, instance: Instance, grace: number): void {
  const message = `An instance that was still booting failed its load balancer's health check after the ${grace} seconds of HealthCheckGracePeriod. It is spared here, and AWS may replace it. Raise the period.`;
  const alreadyWarned = guestReports
    .since(instance.id, 0)
    .some(({ event }) => event.kind === 'warning' && event.message === message);
  if (!alreadyWarned) guestReports.add(instance, { kind: 'warning', lenient: true, name: 'grace-period', message });
}
