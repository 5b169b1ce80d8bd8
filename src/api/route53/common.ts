import type { ChangeInfo } from '@aws-sdk/client-route-53';
import { partitionOf } from '../../protocol/regions.ts';
import { newRoute53Id } from '../../services/route53/route53.ts';
import type { Call } from '../call.ts';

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

/** Route 53 lists names by their labels from the right. */
export function orderOf(name: string): string {
  return `${name.split('.').reverse().join('.')}.`;
}

/** Up to `size` items in the order of their keys, from the first whose key is not before `start`. */
export function pageFrom<T>(
  items: T[],
  keyOf: (item: T) => string,
  start: string,
  size: number,
): { page: T[]; next?: T } {
  const rest = items
    .map((item) => ({ item, key: keyOf(item) }))
    .filter(({ key }) => key >= start)
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ item }) => item);
  return { page: rest.slice(0, size), next: rest[size] };
}
