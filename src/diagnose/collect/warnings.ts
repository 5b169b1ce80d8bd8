import { isCidr } from '../../aws/ec2/cidr.ts';
import { inspectionSubnetOf } from '../../aws/ec2/endpoints.ts';
import { isLocalRoute } from '../../aws/ec2/routes.ts';
import { logicalName } from '../../aws/ec2/tags.ts';
import { isLocal } from '../../aws/ec2/vpcs.ts';
import type { Stack } from '../../engine/state/records.ts';
import { grouped } from '../../lib/grouped.ts';
import type { LeniencyName } from '../../protocol/leniencies.ts';
import { usesDisk } from '../causes/needs.ts';
import { bootstrapOf } from './awaited-signals.ts';
import { unmanagedWarnings } from './documents.ts';
import { narrowAcls } from './narrow-acls.ts';
import type { Records, Sources } from './sources.ts';
import { dependsOn, instancesOf, type PlacedInstance, resourcePath } from './stack-family.ts';

const NO_BOOT = 'The server runs with --no-boot: no instance boots, and the signals it would send are assumed.';

interface Warning {
  text: string;
  /** Set if the warning is about something that could make our verdict differ from AWS's. */
  leniency?: LeniencyName;
}

/** What the user should know of a stack and its guests since a time, whether or not it failed. */
export function warningsOf(sources: Sources, root: Stack, startedAt: number): Warning[] {
  const { engine, services } = sources;
  const notices = engine.stacks.family(root).flatMap((stack) =>
    engine.journal
      .noticesOf(stack.id)
      .filter(({ logicalId }) => engine.resources.get(stack.id, logicalId))
      .map(({ logicalId, message, kind, name }) => {
        const text = `${resourcePath(engine, stack, logicalId)}: ${message}`;
        return kind === 'lenient' ? leniency(name, text) : { text };
      }),
  );
  const fromGuests = instancesOf(sources, root).flatMap(({ instance, resource }) =>
    services.guestReports.since(instance.id, startedAt).flatMap(({ event }) => {
      if (event.kind !== 'warning') return [];
      const text = `${resource}: ${engine.redactor.redact(root.id, event.message)}`;
      return event.lenient ? leniency(event.name, text) : { text };
    }),
  );
  const all: Warning[] = [
    ...(sources.compute ? [] : [{ text: NO_BOOT }]),
    ...notices,
    ...fromGuests,
    ...unmanagedWarnings(sources, root, startedAt).map((text) => ({ text, lenient: false })),
    ...instancesOf(sources, root).flatMap(warmStartWarnings),
    ...leniencies('early-mount', earlyMounts(sources, root, startedAt)),
    ...leniencies('narrow-acl', narrowAcls(sources, root)),
    ...routeLeniencies(sources, root),
    ...leniencies('missing-disk', missingDisks(sources, root)),
  ];
  return [...new Map(all.map((warning) => [warning.text, warning])).values()];
}

/** What a stack's success says nothing about. Resources of which the same is said share a line. */
export function notProvedOf({ engine, compute }: Sources, root: Stack): string[] {
  const notices = engine.stacks.family(root).flatMap((stack) =>
    engine.journal
      .noticesOf(stack.id)
      .filter(
        ({ kind, logicalId }) =>
          (kind === 'recorded' || kind === 'stand-in') && engine.resources.get(stack.id, logicalId),
      )
      .map(({ logicalId, message }) => ({ resource: resourcePath(engine, stack, logicalId), message })),
  );
  const lines = [...grouped(notices, ({ message }) => message)].map(
    ([message, same]) =>
      `${same
        .map(({ resource }) => resource)
        .sort()
        .join(', ')}: ${message}`,
  );
  return compute ? lines : [NO_BOOT, ...lines];
}

/** What an earlier release stored has no name. */
function leniency(stored: LeniencyName | undefined, message: string): Warning {
  const name = stored ?? 'unnamed';
  return { text: `${message} [${name}]`, leniency: name };
}

function leniencies(name: LeniencyName, messages: string[]): Warning[] {
  return messages.map((message) => leniency(name, message));
}

function warmStartWarnings({ instance: { image, state }, resource }: PlacedInstance): Warning[] {
  if (state === 'terminated') return [];
  if (image?.notWarm) return [{ text: `${resource}: it did not start warm. ${image.notWarm}` }];
  if (!image?.preinstalled) return [];
  const text = `${resource}: it started warm, with ${image.preinstalled.join(', ')} already installed. That can hide an ordering fault, so confirm without --warm.`;
  return [leniency('warm-start', text)];
}

/** Warnings about instances that would mount a file system on AWS while its mount target is still being made. */
function earlyMounts(records: Records, root: Stack, startedAt: number): string[] {
  const { engine, services } = records;
  const targets = engine.stacks.family(root).flatMap((stack) =>
    engine.resources.list(stack.id).flatMap(({ type, physicalId = '', logicalId, updatedAt }) => {
      const target = type === 'AWS::EFS::MountTarget' && services.efs.mountTargets.get(stack.region, physicalId);
      return target && updatedAt >= startedAt ? { ...target, stack, logicalId } : [];
    }),
  );
  if (targets.length === 0) return [];
  return instancesOf(records, root).flatMap(({ instance, stack, resource }) => {
    const bootstrap = instance.launchedAt < startedAt ? '' : bootstrapOf(records, instance).text;
    if (!/mount|fstab/.test(bootstrap)) return [];
    return targets
      .filter(({ fileSystemId, zone }) => zone === instance.zone && bootstrap.includes(fileSystemId))
      .filter((target) => !dependsOn(engine, { stack, logicalId: instance.logicalId }, target))
      .map(
        (target) =>
          `${resource}: it does not wait for the mount target ${resourcePath(engine, target.stack, target.logicalId)}, which is ready at once here and takes a minute or more on AWS. Add a DependsOn.`,
      );
  });
}

/** The guests' routes may be another stack's, or a provider's work, so no resource of theirs could give these notices. */
function routeLeniencies(records: Records, root: Stack): Warning[] {
  const region = records.services.ec2.region(root.region);
  const guests = instancesOf(records, root).filter(({ instance }) => instance.image && instance.state !== 'terminated');
  const tables = [...new Set(guests.map(({ instance }) => instance.vpcId))].flatMap((id) =>
    region.routeTables.inVpc(id),
  );
  return tables.flatMap((table) =>
    table.routes.flatMap(({ destination, target }) => {
      const start = `${logicalName(table)}: traffic to ${destination}`;
      if (isLocalRoute(region, table, destination))
        return leniency('local-route', `${start} goes straight there, not through ${target.id}.`);
      const leadsOut = isCidr(destination) && !isLocal(region.vpcs.get(table.vpcId), destination);
      if (!leadsOut || !inspectionSubnetOf(region, target.id)) return [];
      return leniency(
        'uninspected-traffic',
        `${start} passes ${target.id} with no firewall rule or appliance applied.`,
      );
    }),
  );
}

/** Warns of bootstraps that work on a volume. A script that ignores errors passes without the disk that it would set up. */
function missingDisks(records: Records, root: Stack): string[] {
  return instancesOf(records, root).flatMap(({ instance, resource }) =>
    instance.image &&
    instance.kind !== 'vm' &&
    instance.hadDataVolume &&
    instance.state !== 'terminated' &&
    usesDisk(bootstrapOf(records, instance).text)
      ? `${resource}: its bootstrap works on a disk, and its guest is a container, which has no devices for its volumes. So that part was not tried.`
      : [],
  );
}
