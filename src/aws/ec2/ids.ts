import { hash, randomBytes } from 'node:crypto';

export function newId(prefix: string): string {
  return `${prefix}-0${randomBytes(8).toString('hex')}`;
}

/** Derives the id of something that we do not store, because it only ever accompanies `ownerId`. */
export function derivedId(prefix: string, ownerId: string): string {
  return `${prefix}-0${hash('sha256', `${prefix} ${ownerId}`).slice(0, 16)}`;
}

/** ACL entries and routes have no ids in EC2, so their physical ids are made of their keys. */
export function aclEntryId(aclId: string, direction: string, rule: number): string {
  return `${aclId}|${direction}|${rule}`;
}

export function routeId(routeTableId: string, destination: string): string {
  return `${routeTableId}|${destination}`;
}

/** Whether a route's target is of a kind that AWS sends traffic on through, and Stackyard may not. */
export function isRecordedTarget(id: string): boolean {
  return !/^(igw|nat|i|eni|rtb)-/.test(id);
}
