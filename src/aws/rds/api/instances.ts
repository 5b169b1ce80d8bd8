import * as sdk from '@aws-sdk/client-rds';
import { type Action, action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { invalidCombination } from '../../ec2/errors.ts';
import type { Database, DatabaseRequest } from '../model.ts';
import { notAvailable } from '../rds.ts';
import { checkResizing } from '../validation.ts';
import { arnOf, type Filters, filtered, pageOf, tagsFrom } from './requests.ts';
import { databaseShape } from './shapes.ts';

const FILTERS: Filters<Database> = {
  'db-instance-id': ({ id, region }, { services }) => [id, services.rds.arn(region, 'db', id)],
  'dbi-resource-id': ({ resourceId }) => [resourceId],
  'db-cluster-id': ({ settings }) => [settings.DBClusterIdentifier],
  engine: ({ settings }) => [settings.Engine?.toLowerCase()],
};

/** The members of ModifyDBInstance that are served. Every change applies at once. */
const MODIFIABLE = [
  'AllocatedStorage',
  'BackupRetentionPeriod',
  'DBInstanceClass',
  'DBParameterGroupName',
  'DeletionProtection',
  'MasterUserPassword',
  'MultiAZ',
  'VpcSecurityGroupIds',
];

/** Gives the members that a request has, under the names and types that a template would give them. */
function settingsFrom(
  input: sdk.ModifyDBInstanceMessage | sdk.RestoreDBInstanceFromDBSnapshotMessage,
): DatabaseRequest {
  const { AllocatedStorage, VpcSecurityGroupIds, ...others } = input;
  return {
    ...others,
    ...(AllocatedStorage !== undefined && { AllocatedStorage: String(AllocatedStorage) }),
    ...(VpcSecurityGroupIds && { VPCSecurityGroups: VpcSecurityGroupIds }),
  } as DatabaseRequest;
}

const describeInstances = action(
  sdk.DescribeDBInstances$,
  (input: sdk.DescribeDBInstancesMessage, call): sdk.DBInstanceMessage => {
    const { DBInstanceIdentifier: id } = input;
    const { databases } = call.services.rds;
    const found = id ? [databases.get(call.region, id)] : databases.list(call.region);
    const page = pageOf(filtered(found, FILTERS, input.Filters, call), (database) => database.id, input);
    return { DBInstances: page.items.map((database) => databaseShape(database, call.services)), Marker: page.token };
  },
  { resources: (input, call) => [arnOf(call, 'db', input.DBInstanceIdentifier)] },
);

const modifyInstance = action(
  sdk.ModifyDBInstance$,
  async (input: sdk.ModifyDBInstanceMessage, { region, services }): Promise<sdk.ModifyDBInstanceResult> => {
    const { ec2, rds } = services;
    const { DBInstanceIdentifier = '', ApplyImmediately: _, ...changes } = input;
    const current = rds.databases.get(region, DBInstanceIdentifier);
    const unserved = Object.keys(changes).find((name) => !MODIFIABLE.includes(name));
    if (unserved) {
      throw new ApiError(
        'InvalidAction',
        `The parameter ${unserved} of rds:ModifyDBInstance is not implemented by Stackyard.`,
      );
    }
    if (Object.keys(changes).length === 0) throw invalidCombination('No modifications were requested');
    if (current.status !== 'available') throw notAvailable(current);
    const request = { ...current.settings, ...settingsFrom(changes as sdk.ModifyDBInstanceMessage) };
    if (changes.AllocatedStorage !== undefined) checkResizing(request, Number(current.settings.AllocatedStorage));
    const database = await ec2.change(region, (each) => rds.modify(each, current, request, { keepsPassword: true }));
    const { MasterUserPassword } = changes;
    await rds.servers.configure(database, MasterUserPassword && rds.passwordStatement(database, MasterUserPassword));
    return { DBInstance: databaseShape(database, services) };
  },
  { resources: (input, call) => [arnOf(call, 'db', input.DBInstanceIdentifier)] },
);

/** This action answers once the database is gone, so that its identifier can be used again at once. */
const deleteInstance = action(
  sdk.DeleteDBInstance$,
  async (input: sdk.DeleteDBInstanceMessage, { region, services }): Promise<sdk.DeleteDBInstanceResult> => {
    const { DBInstanceIdentifier = '', SkipFinalSnapshot, FinalDBSnapshotIdentifier: id } = input;
    const database = services.rds.databases.get(region, DBInstanceIdentifier);
    if (SkipFinalSnapshot && id) {
      throw invalidCombination('FinalDBSnapshotIdentifier can not be specified when SkipFinalSnapshot is specified.');
    }
    if (!SkipFinalSnapshot && !id && !database.settings.DBClusterIdentifier) {
      throw invalidCombination('FinalDBSnapshotIdentifier is required unless SkipFinalSnapshot is specified.');
    }
    if (id && database.status === 'creating') {
      throw new ApiError(
        'InvalidDBInstanceState',
        'Instance is currently creating - a final snapshot cannot be taken.',
      );
    }
    if (id && database.status === 'deleting') {
      throw new ApiError('InvalidDBInstanceState', `Instance ${database.id} is already being deleted.`);
    }
    const DBInstance = databaseShape({ ...database, status: 'deleting' }, services);
    await services.rds.delete(database, id ? { id, tags: [] } : undefined);
    return { DBInstance };
  },
  { resources: (input, call) => [arnOf(call, 'db', input.DBInstanceIdentifier)] },
);

const restoreInstance = action(
  sdk.RestoreDBInstanceFromDBSnapshot$,
  async (
    input: sdk.RestoreDBInstanceFromDBSnapshotMessage,
    { region, services },
  ): Promise<sdk.RestoreDBInstanceFromDBSnapshotResult> => {
    const { ec2, rds } = services;
    const { DBInstanceIdentifier = '', Tags, Port, TdeCredentialPassword: _, ...members } = input;
    if (!members.DBSnapshotIdentifier) {
      const message = 'A restore without a DBSnapshotIdentifier is not implemented by Stackyard.';
      throw new ApiError('InvalidAction', message);
    }
    const request = { ...settingsFrom(members as typeof input), Port: Port?.toString() };
    const database = await ec2.change(region, (each) =>
      rds.databases.update(rds.create(each, DBInstanceIdentifier, request, tagsFrom(Tags)), { stackless: true }),
    );
    rds.provisionInBackground(database);
    return { DBInstance: databaseShape(database, services) };
  },
  {
    resources: (input, call) => [
      arnOf(call, 'db', input.DBInstanceIdentifier),
      arnOf(call, 'snapshot', input.DBSnapshotIdentifier),
    ],
  },
);

export const instanceActions: Action[] = [describeInstances, modifyInstance, deleteInstance, restoreInstance];
