import { awsCommand } from '../../aws/common/aws-command.ts';
import { DELETE_COMMANDS } from '../../aws/delete-commands.ts';
import type { Region } from '../../aws/ec2/region.ts';
import type { RetainedRecord } from '../../engine/state/retained-store.ts';
import type { RetainedListing } from '../../protocol/control/retained.ts';
import type { Failure } from './failures.ts';
import type { Records } from './sources.ts';

// This file finds what stacks have left behind, for `ls` and for a failure that a retained name causes.

type Candidate = Pick<RetainedRecord, 'region' | 'type' | 'physicalId'> & Partial<RetainedRecord>;

const keyOf = ({ region, type, physicalId }: Candidate): string => `${region} ${type} ${physicalId}`;

/** Lists what exists outside every stack: what stacks retained, and all snapshots, detached volumes, databases and file systems. */
export function listRetained(records: Records): RetainedListing[] {
  const { engine, services } = records;
  const { ec2, efs, rds } = services;
  // A later resource of the same name must not be taken for one that was retained and has been deleted.
  for (const record of engine.retained.all()) {
    if (!commandsThatDelete(records, record)) engine.retained.forget(record);
  }
  const candidates: Candidate[] = [
    ...rds.databases.list().map(({ region, id }) => ({ region, type: 'AWS::RDS::DBInstance', physicalId: id })),
    ...rds.snapshots
      .list()
      .map(({ region, id, owner }) => ({ region, type: 'AWS::RDS::DBSnapshot', physicalId: id, ...owner })),
    ...ec2
      .regionNames()
      .flatMap((region) =>
        efs.fileSystems.list(region).map(({ id }) => ({ region, type: 'AWS::EFS::FileSystem', physicalId: id })),
      ),
    ...ec2.regionNames().flatMap((region) => looseVolumesAndSnapshots(ec2.region(region))),
    ...ec2.regionNames().flatMap((region) => madeByApi(ec2.region(region))),
    ...engine.retained.all(),
  ];
  const outside = new Map(candidates.map((candidate) => [keyOf(candidate), candidate]));
  for (const { id, region } of outside.size > 0 ? engine.stacks.live() : []) {
    for (const { type, physicalId = '', status } of [...engine.resources.list(id), ...engine.resources.retired(id)]) {
      if (status !== 'DELETE_SKIPPED' && status !== 'DELETE_COMPLETE')
        outside.delete(keyOf({ region, type, physicalId }));
    }
  }
  return [...outside.values()].flatMap(({ region, type, physicalId: id, stackName, logicalId }) => {
    const commands = commandsThatDelete(records, { region, type, physicalId: id });
    if (!commands) return [];
    const from = stackName === undefined ? null : `${stackName}/${logicalId}`;
    return { type, id, region, from, deleteCommand: commands.join(' && ') || null };
  });
}

function looseVolumesAndSnapshots({ name: region, volumes, snapshots }: Region): Candidate[] {
  const detached = volumes.list().filter(({ attachments }) => attachments.length === 0);
  return [
    ...detached.map(({ id }) => ({ region, type: 'AWS::EC2::Volume', physicalId: id })),
    ...snapshots.list().map(({ id, owner }) => ({ region, type: 'AWS::EC2::Snapshot', physicalId: id, ...owner })),
  ];
}

function madeByApi({ name: region, instances, images }: Region): Candidate[] {
  const launched = instances.list().filter(({ reservation }) => reservation);
  return [
    ...launched.map(({ id }) => ({ region, type: 'AWS::EC2::Instance', physicalId: id })),
    ...images.list().map(({ id }) => ({ region, type: 'AWS::EC2::Image', physicalId: id })),
  ];
}

/** Gives undefined for what is gone, or is not worth listing. */
function commandsThatDelete(
  { engine, services }: Records,
  { region, type, physicalId }: Candidate,
): string[] | undefined {
  if (type !== 'AWS::CloudFormation::Stack') return DELETE_COMMANDS[type]?.(services, region, physicalId);
  const isLive = engine.stacks.live().some(({ id }) => id === physicalId);
  return isLive ? [awsCommand(region, 'cloudformation delete-stack --stack-name', physicalId)] : undefined;
}

/** If a resource could not be created because a retained one has its name, this says so and gives the cure. */
export function retainedInTheWay(records: Records, { stack, event }: Failure): string | undefined {
  if (event.status !== 'CREATE_FAILED' || !/already ?(exists|own)/i.test(event.reason ?? '')) return undefined;
  const { nameProperty = '' } = records.engine.environment.handlerFor(event.type);
  const name =
    records.engine.resources.get(stack.id, event.logicalId)?.properties[nameProperty] ??
    records.engine.journal.propertiesAt(event)?.[nameProperty];
  if (typeof name !== 'string') return undefined;
  const wanted = name.toLowerCase();
  const isNamed = (id: string): boolean => id === wanted || id.endsWith(`/${wanted}`) || id.endsWith(`:${wanted}`);
  // A secret's ARN has a random suffix after its name.
  const withoutSuffix = (id: string): string => id.replace(/(:secret:.*)-\w{6}$/, '$1');
  const found = listRetained(records).find(
    ({ type, region, id }) =>
      type === event.type && region === stack.region && isNamed(withoutSuffix(id).toLowerCase()),
  );
  if (!found) return undefined;
  const cause = `${name} already exists outside any stack${found.from ? `: it was retained from ${found.from}` : ''}.`;
  const rename = `${cause} Choose another ${nameProperty}`;
  if (!found.deleteCommand) return `${rename}.`;
  return `${rename}, or delete it and all that it holds: eval "$(stackyard env)" && ${found.deleteCommand}`;
}

/** Gives a line for each snapshot that these stacks' policies have left since a time. */
export function snapshotsLeft(
  { services }: Records,
  stacks: { name: string; region: string }[],
  since: number,
): string[] {
  return stacks.flatMap(({ name, region }) =>
    [...services.rds.snapshots.list(region), ...services.ec2.region(region).snapshots.list()].flatMap((snapshot) => {
      const { id, owner, createdAt } = snapshot;
      if (owner?.stackName !== name || createdAt < since) return [];
      const left =
        'status' in snapshot && snapshot.status === 'failed'
          ? 'found its data gone, and left the failed snapshot'
          : 'left the snapshot';
      return `${owner.logicalId}: its Snapshot policy ${left} ${id}. \`stackyard ls\` shows how to delete it.`;
    }),
  );
}
