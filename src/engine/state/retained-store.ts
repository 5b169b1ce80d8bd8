import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { ResourceRecord, StackIdentity } from './records.ts';

/** A resource that left its stack without being deleted. Nothing tells the engine when it is deleted later. */
export interface RetainedRecord {
  region: string;
  type: string;
  physicalId: string;
  stackName: string;
  logicalId: string;
}

const keyOf = ({ type, physicalId }: RetainedRecord): string => `${type} ${physicalId}`;

/** What stacks have left behind. It outlasts the stacks' own records. */
export class RetainedStore {
  private readonly records: Collection<RetainedRecord>;

  constructor(store: Store) {
    this.records = store.collection('retained-resources');
  }

  add({ region, name: stackName }: StackIdentity, { type, physicalId, logicalId }: ResourceRecord): void {
    if (physicalId === undefined) return;
    const record = { region, type, physicalId, stackName, logicalId };
    this.records.put(region, keyOf(record), record);
  }

  all(): RetainedRecord[] {
    return this.records.all();
  }

  forget(record: RetainedRecord): void {
    this.records.delete(record.region, keyOf(record));
  }
}
