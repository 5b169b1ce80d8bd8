import { ApiError } from '../../lib/api-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { DiscardedVolumes } from '../common/discarded-volumes.ts';
import type { Databases } from './databases.ts';
import type { Database, Snapshot } from './model.ts';
import { checkIdentifier } from './validation.ts';

export const LONGEST_SNAPSHOT_IDENTIFIER = 255;

export type SnapshotRequest = Pick<Snapshot, 'id' | 'owner' | 'tags'>;

/** The records of manual DB snapshots, by region and by identifier in lower case. */
export class Snapshots {
  private readonly records: Collection<Snapshot>;

  constructor(
    store: Store,
    private readonly databases: Databases,
    private readonly discarded: DiscardedVolumes,
  ) {
    this.records = store.collection('rds.snapshot');
  }

  find(region: string, idOrArn: string): Snapshot | undefined {
    return this.records.get(region, idOrArn.replace(/^arn:.*?:snapshot:/, '').toLowerCase());
  }

  get(region: string, idOrArn: string): Snapshot {
    const snapshot = this.find(region, idOrArn);
    if (snapshot) return snapshot;
    throw new ApiError('DBSnapshotNotFound', `DBSnapshot not found: ${idOrArn}`, {
      status: 404,
      explanation: `There is no snapshot ${idOrArn} in ${region} here. \`stackyard ls\` lists the snapshots that there are.`,
    });
  }

  list(region?: string): Snapshot[] {
    return region === undefined ? this.records.all() : this.records.list(region);
  }

  /** Stores a snapshot as `creating`. Its data will be in the volume `volumeId`, if the database has any. */
  begin(database: Database, request: SnapshotRequest, volumeId: string): Snapshot {
    const { region, id: databaseId, resourceId, createdAt, settings, port, vpcId } = database;
    checkIdentifier('DBSnapshotIdentifier', request.id, LONGEST_SNAPSHOT_IDENTIFIER);
    const id = request.id.toLowerCase();
    if (this.find(region, id)) {
      const message = `Cannot create the snapshot because a snapshot with the identifier ${id} already exists.`;
      throw new ApiError('DBSnapshotAlreadyExists', message);
    }
    const snapshot: Snapshot = {
      ...request,
      id,
      region,
      status: 'creating',
      createdAt: Date.now(),
      source: { id: databaseId, resourceId, createdAt, settings, port, vpcId },
      volumeId: database.server && volumeId,
    };
    this.records.put(region, id, snapshot);
    return snapshot;
  }

  end(region: string, id: string, status: 'available' | 'failed'): void {
    this.records.put(region, id, { ...this.get(region, id), status });
  }

  async delete({ region, id, status, volumeId }: Snapshot): Promise<void> {
    if (status === 'creating') {
      const message = `Cannot delete the snapshot because it is not currently in the available or failed state.`;
      throw new ApiError('InvalidDBSnapshotState', message);
    }
    const reader = this.databases.list(region).find(({ restoring }) => restoring?.snapshotId === id);
    if (reader) throw new ApiError('InvalidDBSnapshotState', `The snapshot ${id} is being restored to ${reader.id}.`);
    this.records.delete(region, id);
    if (!volumeId) return;
    this.discarded.add(volumeId);
    await this.discarded.remove([volumeId]);
  }
}
