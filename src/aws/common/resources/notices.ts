import type { Resource } from '../../../engine/contract.ts';
import type { JsonPath } from '../../../lib/json.ts';
import type { LeniencyName } from '../../../protocol/leniencies.ts';

// With these helpers a handler tells the user that it ignores a property, or is more lenient than AWS.

export const NO_IPV6 = 'instances have no IPv6';

export function ignored(
  resource: Resource<unknown>,
  property: string,
  reason: string,
  at: JsonPath = ['Properties'],
): void {
  resource.notice({ kind: 'ignored-property', message: `${property} is ignored: ${reason}.`, path: [...at, property] });
}

export function lenient(resource: Resource<unknown>, name: LeniencyName, property: string, message: string): void {
  resource.notice({ kind: 'lenient', name, message, path: ['Properties', property] });
}

/** Adds an `ignored` notice for each property that is set and has an entry in `reasons`. */
export function ignoredIfSet(
  resource: Resource<unknown>,
  properties: object,
  reasons: ReadonlyMap<string, string>,
  at?: JsonPath,
): void {
  for (const [property, value] of Object.entries(properties)) {
    const reason = reasons.get(property);
    if (reason && (Array.isArray(value) ? value.length > 0 : value)) ignored(resource, property, reason, at);
  }
}
