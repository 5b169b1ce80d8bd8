import { ApiError, invalidValue } from '../../lib/api-error.ts';
import { invalidCombination } from '../ec2/errors.ts';
import { engineOf } from './engines.ts';
import type { DatabaseRequest, Settings, Snapshot } from './model.ts';
import { invalidStorage } from './validation.ts';

/** Refuses a restore that RDS would, and gives the settings that the new database takes from the snapshot. */
export function inheritedFrom(snapshot: Snapshot, request: DatabaseRequest, boots: boolean): Settings {
  const { id, status, volumeId, source } = snapshot;
  const { Engine, EngineVersion, DBName, MasterUsername, StorageEncrypted } = source.settings;
  const { DBInstanceClass, AllocatedStorage, StorageType } = source.settings;
  const { system } = engineOf(source.settings);
  if (status !== 'available') {
    throw new ApiError('InvalidDBSnapshotState', `DBSnapshot must have state available but actually has ${status}`);
  }
  if (boots && system && !volumeId) {
    const message = `Stackyard cannot restore ${id}: it was made with --no-boot, and holds no data.`;
    throw new ApiError('InvalidDBSnapshotState', message);
  }
  if (request.Engine && Engine && request.Engine.toLowerCase() !== Engine.toLowerCase()) {
    throw invalidCombination(
      `The engine name requested for the restored instance (${request.Engine}) is not compatible with the engine name of the DB snapshot (${Engine}).`,
    );
  }
  if (request.DBName && system) {
    throw invalidValue(
      'DBName must be null when Restoring for this Engine.',
      'A restored database has the name that it had in the snapshot. Remove DBName, or make it AWS::NoValue.',
    );
  }
  if (Number(request.AllocatedStorage) < Number(AllocatedStorage)) {
    const explanation = `The snapshot has ${AllocatedStorage} GiB, and a restore cannot shrink it.`;
    throw invalidStorage({ ...source.settings, ...request }, explanation);
  }
  const defaults = { Engine, EngineVersion, DBInstanceClass, AllocatedStorage, StorageType, Port: String(source.port) };
  return { ...defaults, DBName, MasterUsername, StorageEncrypted };
}

/** A request overrides what its database inherited, except for the names and encryption, which are in the data. */
export function withInherited(request: DatabaseRequest, inherited: Settings | undefined): DatabaseRequest {
  if (!inherited) return request;
  const given = Object.entries(request).filter(([, value]) => value !== undefined && value !== '');
  const { DBName, MasterUsername, StorageEncrypted } = inherited;
  return { ...inherited, ...Object.fromEntries(given), DBName, MasterUsername, StorageEncrypted };
}
