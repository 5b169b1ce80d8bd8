import type { Attributes, Resource } from '../../../engine/contract.ts';
import { generateName } from '../../../engine/generate-name.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { lenient } from '../../common/resources/notices.ts';
import type { Tagged } from '../../common/resources/tags.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import type { Services } from '../../services.ts';
import { engineOf } from '../engines.ts';
import type { Database, DatabaseRequest } from '../model.ts';
import { LONGEST_IDENTIFIER } from '../rds.ts';
import { withInherited } from '../restore.ts';
import { LONGEST_SNAPSHOT_IDENTIFIER, type SnapshotRequest } from '../snapshots.ts';
import { checkResizing } from '../validation.ts';
import { noteDifferences } from './db-instance-notices.ts';

type Properties = DatabaseRequest & Tagged & { DBInstanceIdentifier?: string };

/** AWS has a hosted zone for each region. This is that of us-east-1, which serves for all here. */
const HOSTED_ZONE_ID = 'Z2R2ITUGPM61AM';

export const dbInstance: Handler<Properties> = {
  nameProperty: 'DBInstanceIdentifier',
  secretProperties: ['MasterUserPassword'],

  async create(resource, services) {
    const { ec2, rds } = services;
    const { DBInstanceIdentifier, Tags, ...request } = resource.properties;
    if (request.PubliclyAccessible) await resource.siblingsSettled(['AWS::EC2::VPCGatewayAttachment']);
    const database = await ec2.change(resource.stack.region, (region) => {
      if (resource.physicalId) return rds.databases.get(region.name, resource.physicalId);
      const name = DBInstanceIdentifier || withSingleHyphens(resource.generateName(LONGEST_IDENTIFIER));
      const created = rds.create(region, name, request, tagsOf(resource, Tags));
      resource.identify(created.id);
      return created;
    });
    noteDifferences(resource, database.settings, ec2.dependencies.compute !== undefined);
    const progress = (line: string): void => resource.progress(line);
    return attributesOf(await rds.provision(database, request.MasterUserPassword, progress, resource.abort), services);
  },

  async update(resource, services, previous) {
    const { ec2, rds } = services;
    const { DBInstanceIdentifier: _, Tags, ...request } = resource.properties;
    const current = rds.databases.get(resource.stack.region, resource.physicalId);
    request.AllocatedStorage = storageAfter(resource, previous, current.settings.AllocatedStorage);
    noteDifferences(resource, withInherited(request, current.inherited), ec2.dependencies.compute !== undefined);
    if (ec2.dependencies.compute && engineOf(current.settings).system && !current.server) {
      lenient(
        resource,
        'database-without-server',
        'Engine',
        'This database was made without a server, and its endpoint does not resolve.',
      );
    }
    const tags = tagsOf(resource, Tags);
    const database = await ec2.change(current.region, (region) => rds.modify(region, current, request, { tags }));
    // A password that was changed in SQL stays, as on AWS.
    const isSame =
      request.MasterUserPassword === previous.MasterUserPassword &&
      !request.ManageMasterUserPassword === !previous.ManageMasterUserPassword;
    await rds.servers.configure(database, isSame ? '' : rds.passwordStatement(database, request.MasterUserPassword));
    return attributesOf(database, services);
  },

  async delete(resource, { rds }, policy) {
    const database = rds.databases.find(resource.stack.region, resource.physicalId);
    if (!database) return;
    await rds.delete(database, policy === 'Snapshot' && takesSnapshots(database) ? finalSnapshot(resource) : undefined);
  },

  snapshotsData(physicalId, region, { rds }) {
    const database = rds.databases.find(region, physicalId);
    return database?.server !== undefined && database.status === 'available';
  },

  replaces(property, previous, next) {
    if (property === 'Engine') return previous.Engine?.toLowerCase() !== next.Engine?.toLowerCase();
    if (property === 'AvailabilityZone') return !next.MultiAZ && Boolean(next.AvailabilityZone);
    return /^(Source|DB(Cluster)?Snapshot)/.test(property) && Boolean(next[property as keyof Properties]);
  },
};

/** A rollback cannot shrink the volume either, so a database may be left larger than its template says. */
function storageAfter(
  { properties, rollingBack }: Resource<Properties>,
  previous: Properties,
  current: string | undefined,
): string | undefined {
  const { AllocatedStorage: wanted } = properties;
  if (wanted === undefined || current === undefined) return wanted;
  if (rollingBack || wanted === previous.AllocatedStorage) return current;
  checkResizing(properties, Number(current));
  return wanted;
}

/** AWS takes no final snapshot of a replica or of a cluster's member. A database that never came up has no data. */
function takesSnapshots({ status, settings }: Database): boolean {
  return status !== 'creating' && !settings.DBClusterIdentifier && !settings.SourceDBInstanceIdentifier;
}

/** The snapshot is named as on AWS: `<stack>-snapshot-<logical id>-<suffix>`. */
function finalSnapshot({ stack, logicalId, token }: Resource<Properties>): SnapshotRequest {
  const name = generateName(stack.name, `snapshot-${logicalId}`, token, LONGEST_SNAPSHOT_IDENTIFIER);
  return { id: withSingleHyphens(name), owner: { stackName: stack.name, logicalId }, tags: [] };
}

function withSingleHyphens(name: string): string {
  return name.replaceAll(/-+/g, '-');
}

function attributesOf(
  { id, region, resourceId, address, port, secretArn, createdAt, status }: Database,
  { rds }: Services,
): Attributes {
  return {
    'Endpoint.Address': address,
    'Endpoint.Port': String(port),
    'Endpoint.HostedZoneId': HOSTED_ZONE_ID,
    Port: String(port),
    DBInstanceArn: rds.arn(region, 'db', id),
    DBInstanceStatus: status,
    DbiResourceId: resourceId,
    InstanceCreateTime: new Date(createdAt).toISOString(),
    ...(secretArn && { 'MasterUserSecret.SecretArn': secretArn }),
  };
}
