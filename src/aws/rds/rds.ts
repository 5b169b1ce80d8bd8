import { hash, randomBytes } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { arn, urlSuffixOf } from '../../lib/regions.ts';
import { unlessAborted } from '../../lib/unless-aborted.ts';
import { awsCommand } from '../common/aws-command.ts';
import type { ServiceContext } from '../common/context.ts';
import { DiscardedVolumes } from '../common/discarded-volumes.ts';
import type { Tag } from '../common/tags.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import { invalidCombination } from '../ec2/errors.ts';
import { createInterface, deleteInterface } from '../ec2/network-interfaces.ts';
import type { Region } from '../ec2/region.ts';
import type { Secrets } from '../secrets/secrets.ts';
import { Databases } from './databases.ts';
import { engineOf } from './engines.ts';
import { Groups } from './groups.ts';
import { destroySecret, managedPassword, syncSecret } from './master-secret.ts';
import type { Database, DatabaseRequest, Settings, Snapshot } from './model.ts';
import { checkFamily } from './parameters.ts';
import { chooseSubnet, groupIdsFor } from './placement.ts';
import { inheritedFrom, withInherited } from './restore.ts';
import { Servers } from './servers.ts';
import { type SnapshotRequest, Snapshots } from './snapshots.ts';
import { STATEMENTS } from './sql.ts';
import { checkIdentifier, checkRequest } from './validation.ts';

export const LONGEST_IDENTIFIER = 63;
export const LOST_DATABASE =
  "The database's volume was removed, or its container could not be kept running. Stackyard tries again when it next starts. Otherwise replace the database, or delete its stack.";

/** The life of DB instances and their snapshots. Call the methods that take a `Region` within `ec2.change`. */
export class Rds {
  readonly databases: Databases;
  readonly snapshots: Snapshots;
  readonly groups: Groups;
  readonly servers: Servers;
  private readonly discarded: DiscardedVolumes;

  constructor(
    private readonly context: ServiceContext,
    private readonly ec2: Ec2,
    private readonly secrets: Secrets,
  ) {
    this.discarded = new DiscardedVolumes(context, 'rds', ec2.dependencies.compute?.storage);
    this.databases = new Databases(context.store);
    this.snapshots = new Snapshots(context.store, this.databases, this.discarded);
    this.groups = new Groups(context.store, ec2, this.databases);
    this.servers = new Servers(context, ec2, this.databases, this.groups);
  }

  /** Finishes what an earlier server began, and brings up the servers that ended since. */
  start(): void {
    const { servers } = this;
    servers.watch();
    // Snapshots come first, because an interrupted one has left its database paused.
    for (const snapshot of this.snapshots.list().filter(({ status }) => status === 'creating')) {
      const database = this.databases.current({ region: snapshot.region, ...snapshot.source });
      if (database && database.finalSnapshotId !== snapshot.id && this.canReach(database))
        this.fill(snapshot, database);
    }
    for (const database of this.databases.list().filter((each) => this.canReach(each))) {
      if (database.status === 'deleting') servers.inBackground(database, this.finishDeleting(database));
      else if (database.status !== 'creating') servers.inBackground(database, servers.configure(database));
      else if (database.stackless) this.provisionInBackground(database);
    }
    void this.discarded.remove();
  }

  arn(region: string, kind: 'db' | 'snapshot' | 'subgrp' | 'pg', name: string): string {
    return arn({ service: 'rds', region, account: this.context.accountId, resource: `${kind}:${name}` });
  }

  /** Stores a database and its interface. Follow it with `provision`. */
  create(region: Region, identifier: string, request: DatabaseRequest, tags: Tag[]): Database {
    checkIdentifier('DBInstanceIdentifier', identifier, LONGEST_IDENTIFIER);
    const id = identifier.toLowerCase();
    if (this.databases.find(region.name, id)) {
      throw new ApiError('DBInstanceAlreadyExists', 'DB instance already exists');
    }
    const boots = this.ec2.dependencies.compute !== undefined;
    const { DBSnapshotIdentifier } = request;
    const snapshot = DBSnapshotIdentifier ? this.snapshots.get(region.name, DBSnapshotIdentifier) : undefined;
    const inherited = snapshot && inheritedFrom(snapshot, request, boots);
    const whole = withInherited(request, inherited);
    const subnet = chooseSubnet(region, this.groups.subnetGroup(region.name, whole.DBSubnetGroupName), whole);
    this.check(region, subnet.vpcId, whole, !inherited);
    const account = hash('sha256', `${region.account.id} ${region.name}`).slice(0, 11);
    const database = this.databases.put({
      id,
      region: region.name,
      resourceId: `db-${randomBytes(13).toString('hex').toUpperCase()}`,
      status: 'creating',
      createdAt: Date.now(),
      settings: {},
      inherited,
      restoring: boots && snapshot?.volumeId ? { snapshotId: snapshot.id, volumeId: snapshot.volumeId } : undefined,
      address: `${id}.c${account}.${region.name}.rds.${urlSuffixOf(region.name)}`,
      port: Number(whole.Port || engineOf(whole).port),
      vpcId: subnet.vpcId,
      interfaceId: createInterface(region, subnet.id, undefined).id,
      tags,
    });
    return this.modify(region, database, request, { tags });
  }

  /** Gives a new database its server, if it can have one. A restored one keeps its old password unless given another. */
  async provision(
    database: Database,
    password?: string,
    progress: (line: string) => void = () => {},
    abort = new AbortController().signal,
  ): Promise<Database> {
    const { system } = engineOf(database.settings);
    const { compute } = this.ec2.dependencies;
    if (compute && system) {
      const image = await unlessAborted(compute.images.database(system, progress), abort);
      const booted = this.databases.update(database, { server: { system, image } });
      const { MasterUsername = '', DBName } = database.settings;
      const setUp = database.inherited ? '' : STATEMENTS[system].setUp(MasterUsername, DBName);
      await this.servers.configure(booted, setUp + this.passwordStatement(booted, password), abort);
    }
    return this.endCreation(database, 'available');
  }

  provisionInBackground(database: Database): void {
    const provisioned = this.provision(database).catch((error: unknown) => {
      if (!this.servers.isClosed) this.endCreation(database, 'failed');
      throw error;
    });
    this.servers.inBackground(database, provisioned);
  }

  /** Stores new settings. Follow it with `servers.configure`. */
  modify(
    region: Region,
    database: Database,
    request: DatabaseRequest,
    { tags = database.tags, keepsPassword = false }: { tags?: Tag[]; keepsPassword?: boolean },
  ): Database {
    if (database.status === 'failed' || database.status === 'deleting') throw notAvailable(database);
    const whole = withInherited(request, database.inherited);
    const securityGroupIds = this.check(
      region,
      database.vpcId,
      whole,
      !keepsPassword && !database.inherited && !whole.DBSnapshotIdentifier,
    );
    const { MasterUserPassword: _, ...settings } = whole;
    region.interfaces.update(database.interfaceId, { securityGroupIds });
    const databaseArn = this.arn(database.region, 'db', database.id);
    const secretArn = syncSecret(this.secrets, { ...database, settings }, databaseArn);
    return this.databases.update(database, { settings, secretArn, tags });
  }

  /** Gives the SQL that sets the master user's password to this one, or else to the one that RDS manages. */
  passwordStatement(database: Database, given: string | undefined): string {
    const { server, settings } = database;
    const password = server && (given || managedPassword(this.secrets, database));
    return password ? STATEMENTS[server.system].setPassword(settings.MasterUsername ?? '', password) : '';
  }

  /** Begins a snapshot of a running database. It becomes available when the data has been copied. */
  snapshot(database: Database, request: SnapshotRequest): Snapshot {
    if (database.status !== 'available') throw notAvailable(database);
    this.requireReach(database);
    const snapshot = this.snapshots.begin(database, request, `snap-${randomBytes(13).toString('hex')}`);
    this.fill(snapshot, database);
    return snapshot;
  }

  /** A final snapshot takes over the database's volume, so it costs neither time nor space. */
  async delete(database: Database, finalSnapshot?: SnapshotRequest): Promise<void> {
    if (database.settings.DeletionProtection && database.status === 'available') {
      throw invalidCombination(
        'Cannot delete protected DB Instance, please disable deletion protection and try again.',
        `Set DeletionProtection to false first, or run: ${unprotectCommand(database)}`,
      );
    }
    const isPending = ({ status, source }: Snapshot): boolean =>
      status === 'creating' && source.resourceId === database.resourceId;
    if (finalSnapshot || this.snapshots.list(database.region).some(isPending)) this.requireReach(database);
    if (database.status !== 'deleting') {
      const finalSnapshotId = finalSnapshot && this.snapshots.begin(database, finalSnapshot, database.resourceId).id;
      this.databases.update(database, { status: 'deleting', finalSnapshotId });
    }
    await this.finishDeleting(database);
  }

  private async finishDeleting(database: Database): Promise<void> {
    const { region: regionName, resourceId } = database;
    await this.servers.remove(database);
    const isLost = database.server && (await this.ec2.dependencies.compute?.storage.has(resourceId)) === false;
    await this.ec2.change(regionName, (region) => {
      const current = this.databases.current(database);
      if (!current) return;
      deleteInterface(region, current.interfaceId);
      destroySecret(this.secrets, current);
      this.databases.delete(current);
      if (current.finalSnapshotId) {
        this.snapshots.end(regionName, current.finalSnapshotId, isLost ? 'failed' : 'available');
      } else if (current.server) this.discarded.add(resourceId);
    });
    await this.discarded.remove([resourceId]);
  }

  /** Copies a database's data into a snapshot, in the background. */
  private fill({ region, id, volumeId }: Snapshot, database: Database): void {
    if (!volumeId) return this.snapshots.end(region, id, 'available');
    const filled = this.servers.copyData(database, volumeId).then(
      () => this.snapshots.end(region, id, 'available'),
      (error: unknown) => {
        if (!this.servers.isClosed) this.snapshots.end(region, id, 'failed');
        throw error;
      },
    );
    this.servers.inBackground({ id }, filled);
  }

  /** The database may have been deleted while it was being created. */
  private endCreation(database: Database, status: 'available' | 'failed'): Database {
    if (this.databases.current(database)?.status === 'deleting') throw notAvailable(database);
    return this.databases.update(database, { status, restoring: undefined });
  }

  /** A server that runs with `--no-boot` cannot reach the data of a database that was booted. */
  private canReach({ server }: Database): boolean {
    return !server || this.ec2.dependencies.compute !== undefined;
  }

  private requireReach(database: Database): void {
    if (this.canReach(database)) return;
    const message = `Stackyard runs with --no-boot, and cannot take a snapshot of the data of ${database.id}. Serve without it.`;
    throw new ApiError('InvalidDBInstanceState', message);
  }

  /** Refuses what RDS would, and gives the ids of the security groups. */
  private check(region: Region, vpcId: string, settings: Settings, needsPassword: boolean): string[] {
    checkRequest(settings, { needsPassword });
    const parameters = this.groups.parameterGroupOf({ region: region.name, settings });
    if (parameters) checkFamily(parameters, settings);
    return groupIdsFor(region, vpcId, settings);
  }
}

export function unprotectCommand({ region, id }: Database): string {
  return awsCommand(region, 'rds modify-db-instance --no-deletion-protection --db-instance-identifier', id);
}

export function notAvailable({ status }: Database): ApiError {
  return new ApiError('InvalidDBInstanceState', 'Database instance is not in available state.', {
    explanation: status === 'failed' ? LOST_DATABASE : undefined,
  });
}
