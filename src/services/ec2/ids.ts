import { createHash, randomBytes } from 'node:crypto';

export function newId(prefix: string): string {
  return `${prefix}-0${randomBytes(8).toString('hex')}`;
}

/** The id of something that we do not store, because it only ever accompanies `ownerId`. */
export function companionId(prefix: string, ownerId: string): string {
  return `${prefix}-0${createHash('sha256').update(`${prefix} ${ownerId}`).digest('hex').slice(0, 16)}`;
}
