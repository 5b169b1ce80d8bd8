import { REAL_TYPES } from '../../aws/resource-types.ts';

/** Whether a resource type behaves here, for commands that run without a server. */
export function isRealType(type: string): boolean {
  return Object.hasOwn(REAL_TYPES, type);
}
