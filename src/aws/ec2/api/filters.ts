import type { Filter } from '@aws-sdk/client-ec2';
import { pageByOffset } from '../../../api/wire/paging.ts';
import { ApiError, invalidValue } from '../../../lib/api-error.ts';
import { ANY_TEXT, matchesPattern, OPTIONAL_CHARACTER, type Pattern } from '../../../lib/wildcards.ts';
import type { Tag } from '../../common/tags.ts';
import type { Entity } from '../model.ts';
import type { Table } from '../table.ts';

const MAX_FILTER_VALUES = 200;
const MAX_FILTER_LENGTH = 255;

type Value = string | number | boolean | undefined;

/** The filters that an action supports, each with the function that reads its value from an item. */
export type Fields<T> = Record<string, (item: T) => Value | Value[]>;

export interface Query {
  Filters?: Filter[];
  MaxResults?: number;
  NextToken?: string;
}

/** Returns the documents with these ids, each of which must exist, or all when none is given. */
export function byIds<T extends Entity>(table: Table<T>, ids: string[] = []): T[] {
  return ids.length > 0 ? [...new Set(ids)].map((id) => table.get(id)) : table.list();
}

/** Returns one page of the items that match every filter. An item matches a filter if it matches any of its values. */
export function select<T extends object>(
  items: T[],
  { Filters = [], MaxResults = Infinity, NextToken = '0' }: Query,
  fields: Fields<T>,
): { page: T[]; NextToken?: string } {
  checkFilterSizes(Filters);
  if (!/^\d+$/.test(NextToken)) throw new ApiError('InvalidPaginationToken', `The token '${NextToken}' is invalid.`);
  if (MaxResults < 1) throw invalidValue(`Value ( ${MaxResults} ) for parameter maxResults is invalid.`);
  const tests = Filters.map(({ Name = '', Values = [] }) => {
    const read = fieldNamed(Name, fields);
    const patterns = Values.map(parsePattern);
    return (item: T): boolean =>
      [read(item)]
        .flat()
        .some((value) => value !== undefined && patterns.some((each) => matchesPattern(each, String(value))));
  });
  const selected = items.filter((item) => tests.every((test) => test(item)));
  const { items: page, token } = pageByOffset(selected, Number(NextToken), MaxResults);
  return { page, NextToken: token };
}

function fieldNamed<T extends object>(name: string, fields: Fields<T>): Fields<T>[string] {
  const tagsOf = (item: T): Tag[] => (item as Partial<Entity>).tags ?? [];
  if (name.startsWith('tag:')) return (item) => tagsOf(item).find(({ Key }) => `tag:${Key}` === name)?.Value;
  if (name === 'tag-key') return (item) => tagsOf(item).map(({ Key }) => Key);
  if (name === 'tag-value') return (item) => tagsOf(item).map(({ Value }) => Value);
  const field = new Map(Object.entries(fields)).get(name);
  if (field) return field;
  throw invalidValue(
    `The filter '${name}' is invalid`,
    `Stackyard knows the tag filters and ${Object.keys(fields).join(', ')}.`,
  );
}

function checkFilterSizes(filters: Filter[]): void {
  const values = filters.flatMap(({ Values = [] }) => Values);
  if (values.length > MAX_FILTER_VALUES) {
    throw new ApiError(
      'FilterLimitExceeded',
      `The maximum number of filter values specified on a single call is ${MAX_FILTER_VALUES}`,
    );
  }
  if (values.some((value) => value.length > MAX_FILTER_LENGTH)) {
    throw new ApiError(
      'FilterLimitExceeded',
      `The maximum length for a filter value is ${MAX_FILTER_LENGTH} characters`,
    );
  }
}

/** In a filter, `*` is any text, `?` is one character or none, and a backslash makes the next character literal. */
function parsePattern(text: string): Pattern {
  return (text.match(/\\.|./gs) ?? []).map((token) => {
    if (token === '*') return ANY_TEXT;
    return token === '?' ? OPTIONAL_CHARACTER : token.slice(-1);
  });
}
