import type { Filter } from '@aws-sdk/client-rds';
import type { Call } from '../../../api/call.ts';
import { type Page, pageByKey } from '../../../api/wire/paging.ts';
import { invalidValue } from '../../../lib/api-error.ts';
import { type Tag, type TagInput, withTags } from '../../common/tags.ts';

// These helpers filter, page and authorise requests for all of RDS's actions.

/** For each filter's name, the values of an item that the filter can match. */
export type Filters<Item> = Record<string, (item: Item, call: Call) => (string | undefined)[]>;

export function filtered<Item>(items: Item[], known: Filters<Item>, filters: Filter[] = [], call: Call): Item[] {
  return filters.reduce((left, { Name = '', Values = [] }) => {
    const valuesOf = Object.hasOwn(known, Name) && known[Name];
    if (!valuesOf) throw invalidValue(`Unrecognized filter name: ${Name}`);
    return left.filter((item) => Values.some((value) => valuesOf(item, call).includes(value)));
  }, items);
}

export function pageOf<Item>(
  items: Item[],
  keyOf: (item: Item) => string,
  { Marker: token, MaxRecords: size = 100 }: { Marker?: string; MaxRecords?: number },
): Page<Item> {
  if (size < 20 || size > 100) throw invalidValue(`Invalid value ${size} for MaxRecords. Must be between 20 and 100`);
  return pageByKey(items, keyOf, { token, size, invalidToken: 'InvalidParameterValue' });
}

/** Gives the ARN on which a call is authorised. A call that names nothing is authorised on all of the kind. */
export function arnOf({ region, services }: Call, kind: 'db' | 'snapshot' | 'subgrp' | 'pg', idOrArn = '*'): string {
  return services.rds.arn(region, kind, idOrArn.replace(new RegExp(`^arn:.*:${kind}:`), '').toLowerCase());
}

export function tagsFrom(given: TagInput[] | undefined): Tag[] {
  return withTags([], given, { invalid: 'InvalidParameterValue', tooMany: 'InvalidParameterCombination' });
}
