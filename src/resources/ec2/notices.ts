import type { Resource } from '../../engine/contract.ts';
import type { JsonPath } from '../../protocol/json.ts';

export const NO_IPV6 = 'instances have no IPv6';

export function ignored(
  resource: Resource<unknown>,
  property: string,
  reason: string,
  at: JsonPath = ['Properties'],
): void {
  resource.notice({ kind: 'ignored-property', message: `${property} is ignored: ${reason}.`, path: [...at, property] });
}

export function lenient(resource: Resource<unknown>, property: string, message: string): void {
  resource.notice({ kind: 'lenient', message, path: ['Properties', property] });
}
