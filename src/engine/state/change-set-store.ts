import type { Json, JsonObject } from '../../lib/json.ts';
import { regionOfArn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Definition, OnFailure, Stack } from './records.ts';

export type Replacement = 'True' | 'False' | 'Conditional';

/** One reason why one part of a resource changes, in the terms of DescribeChangeSet. */
export interface ChangeDetail {
  attribute: 'Properties' | 'Metadata' | 'Tags' | 'DeletionPolicy' | 'UpdateReplacePolicy';
  name?: string;
  recreation: 'Never' | 'Conditionally' | 'Always';
  evaluation: 'Static' | 'Dynamic';
  source?: 'DirectModification' | 'ParameterReference' | 'ResourceReference' | 'ResourceAttribute' | 'Automatic';
  causingEntity?: string;
  /** Whether the template's text has changed here, although the evaluation is dynamic. */
  rewritten?: boolean;
  before?: Json;
  after?: Json;
}

export interface ResourceChange {
  action: 'Add' | 'Modify' | 'Remove';
  logicalId: string;
  type: string;
  physicalId?: string;
  replacement?: Replacement;
  policyAction?: 'Delete' | 'Retain' | 'Snapshot' | `ReplaceAnd${'Delete' | 'Retain' | 'Snapshot'}`;
  details: ChangeDetail[];
  before?: JsonObject;
  after?: JsonObject;
  /** The change set of the nested stack that this resource stands for. */
  changeSetId?: string;
}

export interface MissingImport {
  logicalId: string;
  exportName: string;
}

export interface ChangeSet {
  id: string;
  name: string;
  stackId: string;
  stackName: string;
  type: 'CREATE' | 'UPDATE';
  status: 'CREATE_COMPLETE' | 'FAILED';
  statusReason?: string;
  executionStatus: 'AVAILABLE' | 'UNAVAILABLE' | 'OBSOLETE' | `EXECUTE_${'IN_PROGRESS' | 'COMPLETE' | 'FAILED'}`;
  description?: string;
  createdAt: number;
  clientToken?: string;
  includeNestedStacks: boolean;
  onStackFailure?: OnFailure;
  definition: Definition;
  changes: ResourceChange[];
  missingImport?: MissingImport;
  /** Only a nested stack's change set has a parent. It is kept and deleted with its root. */
  parent?: { id: string; rootId: string };
}

/**
 * Stores change sets by id, and each stack's own by name. An executed one can be found by id for as long as its stack
 * can.
 */
export class ChangeSetStore {
  private readonly changeSets: Collection<ChangeSet>;
  private readonly idsByName: Collection<string>;
  private readonly nestedIds: Collection<string>;

  constructor(store: Store) {
    this.changeSets = store.collection('change-sets');
    this.idsByName = store.collection('change-set-names');
    this.nestedIds = store.collection('nested-change-sets');
  }

  get(id: string): ChangeSet | undefined {
    return this.changeSets.get(regionOfArn(id), id);
  }

  named(stackId: string, name: string): ChangeSet | undefined {
    const id = this.idsByName.get(stackId, name);
    return id === undefined ? undefined : this.get(id);
  }

  list(stackId: string): ChangeSet[] {
    return this.idsByName.list(stackId).flatMap((id) => this.get(id) ?? []);
  }

  save(changeSet: ChangeSet): void {
    this.changeSets.put(regionOfArn(changeSet.id), changeSet.id, changeSet);
    if (changeSet.parent) this.nestedIds.put(changeSet.parent.rootId, changeSet.id, changeSet.id);
    else this.idsByName.put(changeSet.stackId, changeSet.name, changeSet.id);
  }

  remove({ id, stackId, name }: ChangeSet): void {
    for (const each of [id, ...this.nestedIds.list(id)]) this.changeSets.delete(regionOfArn(id), each);
    this.nestedIds.clear(id);
    if (this.idsByName.get(stackId, name) === id) this.idsByName.delete(stackId, name);
  }

  /** Searches all change sets, because one that has given up its name is in no index. */
  removeAllOf(stackIds: Set<string>, createdBefore: number): void {
    for (const [, changeSet] of this.changeSets.oldestFirst()) {
      if (changeSet.createdAt > createdBefore) return;
      if (stackIds.has(changeSet.stackId)) this.remove(changeSet);
    }
  }

  /** Changes every change set of a stack. None is older than the stack, which bounds the search. */
  rewriteAllOf({ id, region, createdAt }: Stack, change: (changeSet: ChangeSet) => ChangeSet): void {
    for (const [, changeSet] of this.changeSets.newestFirst(region)) {
      const ownerId = changeSet.parent ? this.get(changeSet.parent.rootId)?.stackId : changeSet.stackId;
      if (ownerId === id) this.changeSets.put(region, changeSet.id, change(changeSet));
      else if (changeSet.createdAt < createdAt) return;
    }
  }

  removeUnexecuted(stackId: string): void {
    for (const changeSet of this.list(stackId)) {
      if (!changeSet.executionStatus.startsWith('EXECUTE_')) this.remove(changeSet);
    }
  }

  /** The stack is changing by other means, so what its change sets say no longer holds. */
  markObsolete(stackId: string): void {
    for (const changeSet of this.list(stackId)) {
      if (changeSet.executionStatus === 'AVAILABLE') this.save({ ...changeSet, executionStatus: 'OBSOLETE' });
    }
  }

  /** Records the outcome of the change set, if any, whose execution has just ended. */
  finishExecution(stack: Stack): void {
    const changeSet = stack.changeSetId === undefined ? undefined : this.get(stack.changeSetId);
    if (changeSet?.executionStatus !== 'EXECUTE_IN_PROGRESS') return;
    const succeeded = stack.status === 'CREATE_COMPLETE' || stack.status === 'UPDATE_COMPLETE';
    this.setExecutionStatus(changeSet, succeeded ? 'EXECUTE_COMPLETE' : 'EXECUTE_FAILED');
  }

  /** Sets the execution status of a root change set and of its nested ones. */
  setExecutionStatus(root: ChangeSet, executionStatus: ChangeSet['executionStatus']): void {
    const nested = this.nestedIds.list(root.id).flatMap((id) => this.get(id) ?? []);
    for (const each of [root, ...nested]) if (each.status !== 'FAILED') this.save({ ...each, executionStatus });
  }
}
