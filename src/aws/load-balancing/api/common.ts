import type { Call } from '../../../api/call.ts';
import type { ActionOptions } from '../../../api/service-api.ts';
import { pageByOffset } from '../../../api/wire/paging.ts';
import { validationError } from '../../../lib/api-error.ts';
import type { Attributes } from '../model.ts';
import type { BalancingRegion } from '../region.ts';

// These helpers find the region, authorise and page for all of Elastic Load Balancing's actions.

const MAX_PAGE_SIZE = 400;

export function regionOf({ services, region }: Call): BalancingRegion {
  return services.loadBalancing.region(region);
}

export function change<T>({ services, region }: Call, work: (region: BalancingRegion) => T): Promise<T> {
  return services.loadBalancing.change(region, work);
}

export const onClassic: ActionOptions<{ LoadBalancerName?: string | undefined }> = {
  resources: ({ LoadBalancerName = '' }, call) => [regionOf(call).classicArn(LoadBalancerName)],
};

/** Returns a page of items in the order given. The marker is a position in it. */
export function pageOf<T>(
  items: T[],
  { Marker = '0', PageSize = MAX_PAGE_SIZE }: { Marker?: string | undefined; PageSize?: number | undefined },
): { page: T[]; NextMarker?: string } {
  if (!/^\d+$/.test(Marker)) throw validationError('The marker is not valid');
  const { items: page, token } = pageByOffset(items, Number(Marker), PageSize);
  return { page, NextMarker: token };
}

export function attributeList(attributes: Attributes): { Attributes: { Key: string; Value: string }[] } {
  return { Attributes: Object.entries(attributes).map(([Key, Value]) => ({ Key, Value })) };
}
