import { ApiError } from '../../lib/api-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Database } from './model.ts';

/** The records of DB instances, by region and by identifier in lower case. */
export class Databases {
  private readonly records: Collection<Database>;

  constructor(store: Store) {
    this.records = store.collection('rds.database');
  }

  find(region: string, idOrArn: string): Database | undefined {
    return this.records.get(region, idOrArn.replace(/^arn:.*:db:/, '').toLowerCase());
  }

  get(region: string, idOrArn: string): Database {
    const database = this.find(region, idOrArn);
    if (database) return database;
    throw notFound(idOrArn);
  }

  /** Gives the database as it is now. Another that has since taken its identifier does not count. */
  current({ region, id, resourceId }: Pick<Database, 'region' | 'id' | 'resourceId'>): Database | undefined {
    const database = this.records.get(region, id);
    return database?.resourceId === resourceId ? database : undefined;
  }

  list(region?: string): Database[] {
    return region === undefined ? this.records.all() : this.records.list(region);
  }

  put(database: Database): Database {
    this.records.put(database.region, database.id, database);
    return database;
  }

  /** Changes the stored record, which may be newer than `database`. */
  update(database: Database, changes: Partial<Database>): Database {
    const current = this.current(database);
    if (!current) throw notFound(database.id);
    return this.put({ ...current, ...changes });
  }

  delete({ region, id }: Database): void {
    this.records.delete(region, id);
  }
}

function notFound(id: string): ApiError {
  return new ApiError('DBInstanceNotFound', `DBInstance ${id} not found.`, { status: 404 });
}
