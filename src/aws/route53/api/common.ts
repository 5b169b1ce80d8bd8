import type { ChangeInfo } from '@aws-sdk/client-route-53';
import type { Call } from '../../../api/call.ts';
import { sortedByKey } from '../../../api/wire/paging.ts';
import { partitionOf } from '../../../lib/regions.ts';
import { newRoute53Id } from '../route53.ts';

// These helpers authorise, order and page for all of Route 53's actions.

/** A change has reached every resolver by the time of its reply, so it is never pending. */
export function changeInfo(id = newRoute53Id('C')): ChangeInfo {
  return { Id: `/change/${id}`, Status: 'INSYNC', SubmittedAt: new Date() };
}

export function route53Arn({ region }: Call, resource: string): string {
  return `arn:${partitionOf(region)}:route53:::${resource}`;
}

export const ON_ZONE = {
  resources: (input: { Id?: string; HostedZoneId?: string; ResourceId?: string }, call: Call): string[] => [
    route53Arn(call, `hostedzone/${input.Id ?? input.HostedZoneId ?? input.ResourceId}`),
  ],
};

/** Returns a name's sort key. Route 53 orders names by their labels from the right. */
export function orderOf(name: string): string {
  return `${name.split('.').reverse().join('.')}.`;
}

/** Returns up to `size` items in the order of their keys, from the first whose key is not before `start`. */
export function pageFrom<T>(
  items: T[],
  keyOf: (item: T) => string,
  start: string,
  size: number,
): { page: T[]; next?: T } {
  const rest = sortedByKey(items, keyOf, (key) => key >= start);
  return { page: rest.slice(0, size), next: rest[size] };
}
