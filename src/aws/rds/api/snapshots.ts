import * as sdk from '@aws-sdk/client-rds';
import { type Action, action } from '../../../api/service-api.ts';
import type { Snapshot } from '../model.ts';
import { arnOf, type Filters, filtered, pageOf, tagsFrom } from './requests.ts';
import { snapshotShape } from './shapes.ts';

const FILTERS: Filters<Snapshot> = {
  'db-instance-id': ({ source, region }, { services }) => [source.id, services.rds.arn(region, 'db', source.id)],
  'db-snapshot-id': ({ id, region }, { services }) => [id, services.rds.arn(region, 'snapshot', id)],
  'dbi-resource-id': ({ source }) => [source.resourceId],
  'snapshot-type': () => ['manual'],
  engine: ({ source }) => [source.settings.Engine?.toLowerCase()],
};

const createSnapshot = action(
  sdk.CreateDBSnapshot$,
  (input: sdk.CreateDBSnapshotMessage, { region, services }): sdk.CreateDBSnapshotResult => {
    const { DBInstanceIdentifier = '', DBSnapshotIdentifier: id = '', Tags } = input;
    const database = services.rds.databases.get(region, DBInstanceIdentifier);
    return { DBSnapshot: snapshotShape(services.rds.snapshot(database, { id, tags: tagsFrom(Tags) }), services) };
  },
  {
    resources: (input, call) => [
      arnOf(call, 'db', input.DBInstanceIdentifier),
      arnOf(call, 'snapshot', input.DBSnapshotIdentifier),
    ],
  },
);

const describeSnapshots = action(
  sdk.DescribeDBSnapshots$,
  (input: sdk.DescribeDBSnapshotsMessage, call): sdk.DBSnapshotMessage => {
    const { DBSnapshotIdentifier: id, DBInstanceIdentifier, DbiResourceId, SnapshotType, Filters = [] } = input;
    const { snapshots } = call.services.rds;
    const implied = Object.entries({
      'db-instance-id': DBInstanceIdentifier?.toLowerCase(),
      'dbi-resource-id': DbiResourceId,
      'snapshot-type': SnapshotType,
    }).flatMap(([Name, value]) => (value ? { Name, Values: [value] } : []));
    const found = id ? [snapshots.get(call.region, id)] : snapshots.list(call.region);
    const page = pageOf(filtered(found, FILTERS, [...implied, ...Filters], call), (snapshot) => snapshot.id, input);
    return { DBSnapshots: page.items.map((snapshot) => snapshotShape(snapshot, call.services)), Marker: page.token };
  },
  { resources: (input, call) => [arnOf(call, 'snapshot', input.DBSnapshotIdentifier)] },
);

const deleteSnapshot = action(
  sdk.DeleteDBSnapshot$,
  async (input: sdk.DeleteDBSnapshotMessage, { region, services }): Promise<sdk.DeleteDBSnapshotResult> => {
    const snapshot = services.rds.snapshots.get(region, input.DBSnapshotIdentifier ?? '');
    await services.rds.snapshots.delete(snapshot);
    return { DBSnapshot: { ...snapshotShape(snapshot, services), Status: 'deleted' } };
  },
  { resources: (input, call) => [arnOf(call, 'snapshot', input.DBSnapshotIdentifier)] },
);

export const snapshotActions: Action[] = [createSnapshot, describeSnapshots, deleteSnapshot];
