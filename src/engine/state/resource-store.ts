import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { ResourceRecord } from './records.ts';

/** Each stack's current resources by logical id, and the retired ones that await its cleanup. */
export class ResourceStore {
  private readonly current: Collection<ResourceRecord>;
  private readonly retiredById: Collection<ResourceRecord>;

  constructor(store: Store) {
    this.current = store.collection('resources');
    this.retiredById = store.collection('retired-resources');
  }

  get(stackId: string, logicalId: string): ResourceRecord | undefined {
    return this.current.get(stackId, logicalId);
  }

  list(stackId: string): ResourceRecord[] {
    return this.current.list(stackId);
  }

  byLogicalId(stackId: string): Map<string, ResourceRecord> {
    return new Map(this.list(stackId).map((record) => [record.logicalId, record]));
  }

  retired(stackId: string): ResourceRecord[] {
    return this.retiredById.list(stackId);
  }

  save(stackId: string, record: ResourceRecord): void {
    if (record.retired) this.retiredById.put(stackId, record.id, record);
    else this.current.put(stackId, record.logicalId, record);
  }

  clear(stackId: string): void {
    this.current.clear(stackId);
    this.retiredById.clear(stackId);
  }

  forget(stackId: string, record: ResourceRecord): void {
    if (record.retired) this.retiredById.delete(stackId, record.id);
    else this.current.delete(stackId, record.logicalId);
  }
}
