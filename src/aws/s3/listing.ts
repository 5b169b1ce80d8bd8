import type { StoredObject, Upload, Version } from './model.ts';
import type { Versions } from './versions.ts';

// This file pages through objects, versions and uploads, and groups keys by their common prefixes.

const BATCH = 200;
const LAST_CHARACTER = '\u{10FFFF}';

export interface ListQuery {
  bucket: string;
  prefix: string;
  delimiter: string;
  /** The key or common prefix that the page starts after. It is empty for the first page. */
  after: string;
  limit: number;
}

export interface Page<Item> {
  items: Item[];
  prefixes: string[];
  /** The page's last entry, if there is more. */
  resumeAfter?: { key: string; item?: Item };
}

/** An item or, if `item` is absent, a common prefix. */
interface Entry<Item> {
  key: string;
  item?: Item;
}

export type ListedVersion = Version & { isLatest: boolean };

function compareKeys(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

function commonPrefixOf(key: string, { prefix, delimiter }: ListQuery): string | undefined {
  const at = delimiter === '' ? -1 : key.indexOf(delimiter, prefix.length);
  return at < 0 ? undefined : key.slice(0, at + delimiter.length);
}

export function listObjects(versions: Versions, query: ListQuery): Page<StoredObject> {
  const objects = walk(versions, query, (version): version is StoredObject => version.content !== undefined);
  return takePage(objects, query.limit);
}

/** With `afterVersionId`, the page starts among the versions of the key `query.after`. */
export function listVersions(versions: Versions, query: ListQuery, afterVersionId?: string): Page<ListedVersion> {
  const historyOf = (latest: Version): Entry<ListedVersion>[] =>
    [latest, ...versions.olderThanLatest(query.bucket, latest.key)].map((version) => ({
      key: version.key,
      item: { ...version, isLatest: version === latest },
    }));

  function* entries(): Generator<Entry<ListedVersion>> {
    const interrupted = afterVersionId && versions.latest.get(query.bucket, query.after);
    if (interrupted && interrupted.key.startsWith(query.prefix)) {
      const history = historyOf(interrupted);
      // A client that deletes as it pages has removed the marker's version, and all before it.
      yield* history.slice(history.findIndex(({ item }) => item?.versionId === afterVersionId) + 1);
    }
    for (const { key, item } of walk(versions, query, (_version): _version is Version => true)) {
      yield* item ? historyOf(item) : [{ key }];
    }
  }
  return takePage(entries(), query.limit);
}

export function listUploads(uploads: Upload[], query: ListQuery, afterUploadId: string): Page<Upload> {
  const isAfter = ({ key, item }: Entry<Upload>): boolean =>
    compareKeys(key, query.after) > 0 ||
    (key === query.after && afterUploadId !== '' && (item?.id ?? '') > afterUploadId);
  const entries = uploads
    .filter(({ key }) => key.startsWith(query.prefix))
    .sort((a, b) => compareKeys(a.key, b.key) || compareKeys(a.id, b.id))
    .map((item): Entry<Upload> => {
      const common = commonPrefixOf(item.key, query);
      return common === undefined ? { key: item.key, item } : { key: common };
    })
    .filter((entry, index, all) => isAfter(entry) && (entry.item || entry.key !== all[index - 1]?.key));
  return takePage(entries, query.limit);
}

function takePage<Item>(entries: Iterable<Entry<Item>>, limit: number): Page<Item> {
  const page: Page<Item> = { items: [], prefixes: [] };
  let last: Entry<Item> | undefined;
  for (const entry of entries) {
    if (page.items.length + page.prefixes.length === limit) return { ...page, resumeAfter: last };
    if (entry.item) page.items.push(entry.item);
    else page.prefixes.push(entry.key);
    last = entry;
  }
  return page;
}

/** Yields the latest versions in key order, and jumps over the keys that a common prefix stands for. */
function* walk<Item extends Version>(
  versions: Versions,
  query: ListQuery,
  isListed: (version: Version) => version is Item,
): Generator<Entry<Item>> {
  const { bucket, prefix, after } = query;
  const fromPrefix = compareKeys(after, prefix) < 0;
  const exact = fromPrefix ? versions.latest.get(bucket, prefix) : undefined;
  if (exact && isListed(exact)) yield { key: prefix, item: exact };

  let cursor = fromPrefix ? prefix : after;
  let lastPrefix = after;
  for (let batch; (batch = versions.latest.after(bucket, cursor, BATCH)).length > 0; ) {
    for (const version of batch) {
      if (!version.key.startsWith(prefix)) return;
      cursor = version.key;
      if (!isListed(version)) continue;
      const common = commonPrefixOf(version.key, query);
      if (common === undefined) yield { key: version.key, item: version };
      else if (common !== lastPrefix) yield { key: (lastPrefix = common) };
    }
    const pastPrefix = lastPrefix + LAST_CHARACTER;
    if (commonPrefixOf(cursor, query) === lastPrefix && compareKeys(cursor, pastPrefix) < 0) cursor = pastPrefix;
  }
}
