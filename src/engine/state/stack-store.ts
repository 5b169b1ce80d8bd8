import { randomUUID } from 'node:crypto';
import { arn, regionOfArn } from '../../lib/regions.ts';
import { isBusy } from '../../lib/statuses.ts';
import type { Collection, Placed } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Stack } from './records.ts';

export function newStackId(region: string, account: string, name: string): string {
  return arn({ service: 'cloudformation', region, account, resource: `stack/${name}/${randomUUID()}` });
}

/** Stacks, with indexes that keep start-up and look-ups independent of how many there are. */
export class StackStore {
  private readonly stacks: Collection<Stack>;
  private readonly idsByName: Collection<string>;
  private readonly idsByParent: Collection<string>;
  private readonly busyIds: Collection<string>;
  private readonly actionsByToken: Collection<string>;

  constructor(store: Store) {
    this.stacks = store.collection('stacks');
    this.idsByName = store.collection('stack-names');
    this.idsByParent = store.collection('stack-children');
    this.busyIds = store.collection('busy-stacks');
    this.actionsByToken = store.collection('client-request-tokens');
  }

  get(id: string): Stack {
    const stack = this.stacks.get(regionOfArn(id), id);
    if (!stack) throw new Error(`The store has lost stack ${id}.`);
    return stack;
  }

  /** Finds a stack by its name or id. A deleted stack is found only by its id. */
  find(region: string, nameOrId: string): Stack | undefined {
    const id = nameOrId.startsWith('arn:') ? nameOrId : this.idsByName.get(region, nameOrId);
    return id === undefined ? undefined : this.stacks.get(region, id);
  }

  /** Yields every stack, deleted ones included, oldest first. */
  *history(): Generator<Stack> {
    for (const [, stack] of this.stacks.oldestFirst()) yield stack;
  }

  /** Yields the stacks that come before a position. Positions with `deletedToo` and without are not comparable. */
  *newestFirst(
    region: string,
    { deletedToo, before }: { deletedToo: boolean; before?: number },
  ): Generator<Placed<Stack>> {
    if (deletedToo) yield* this.stacks.newestFirst(region, before);
    else for (const [position, id] of this.idsByName.newestFirst(region, before)) yield [position, this.get(id)];
  }

  /** Returns the stacks that are not deleted, oldest first, in one region or in all. */
  live(region?: string): Stack[] {
    return (region === undefined ? this.idsByName.all() : this.idsByName.list(region)).map((id) => this.get(id));
  }

  countLive(region: string): number {
    return this.idsByName.count(region);
  }

  /** Returns the stacks directly nested in a parent, deleted ones included. */
  children(parentId: string): Stack[] {
    return this.idsByParent.list(parentId).map((id) => this.get(id));
  }

  /** Returns the stack and all that was ever nested in it, parents first. */
  family(stack: Stack): Stack[] {
    return [stack, ...this.children(stack.id).flatMap((child) => this.family(child))];
  }

  busy(): Stack[] {
    return this.busyIds.list('').map((id) => this.get(id));
  }

  /** The action that a client's token was used for on this stack. */
  actionOfToken(stackId: string, token: string): string | undefined {
    return this.actionsByToken.get(stackId, token);
  }

  useToken(stackId: string, token: string, action: string): void {
    this.actionsByToken.put(stackId, token, action);
  }

  add(stack: Stack): void {
    this.idsByName.put(stack.region, stack.name, stack.id);
    if (stack.parent) this.idsByParent.put(stack.parent.id, stack.id, stack.id);
    this.stacks.put(stack.region, stack.id, stack);
  }

  forget({ region, id }: Stack): void {
    this.stacks.delete(region, id);
    this.idsByParent.clear(id);
    this.actionsByToken.clear(id);
  }

  /** Merges into what is stored now, so that a running phase and an API call never undo each other's changes. */
  update(id: string, changes: Partial<Stack>): Stack {
    const stack = { ...this.get(id), ...changes };
    this.stacks.put(stack.region, id, stack);
    if (changes.status === undefined) return stack;
    if (isBusy(stack.status)) this.busyIds.put('', id, id);
    else this.busyIds.delete('', id);
    if (stack.status === 'DELETE_COMPLETE') this.idsByName.delete(stack.region, stack.name);
    return stack;
  }
}

/** A resource as the user names it: its logical id, behind those of the nested stacks it is in. */
export function resourcePath(engine: { stacks: StackStore }, { parent }: Stack, logicalId: string): string {
  return parent ? `${resourcePath(engine, engine.stacks.get(parent.id), parent.logicalId)}/${logicalId}` : logicalId;
}
