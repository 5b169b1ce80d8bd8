import { randomBytes } from 'node:crypto';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Bucket, ObjectAddress, ObjectContent, Version } from './model.ts';

export const NULL_VERSION = 'null';

/**
 * The history of each key. Version ids other than `null` are hexadecimal and start with the sequence, so they sort by
 * age.
 */
export class Versions {
  /** Each key's latest version, by bucket and key. */
  readonly latest: Collection<Version>;
  /** The earlier versions, by `<bucket>/<key>` and version id. */
  private readonly older: Collection<Version>;

  constructor(store: Store) {
    this.latest = store.collection('s3.objects');
    this.older = store.collection('s3.older-versions');
  }

  find({ bucket, key, versionId }: ObjectAddress): Version | undefined {
    const latest = this.latest.get(bucket, key);
    if (versionId === undefined || latest?.versionId === versionId) return latest;
    return this.older.get(`${bucket}/${key}`, versionId);
  }

  /** Returns a key's earlier versions, newest first. */
  olderThanLatest(bucket: string, key: string): Version[] {
    return this.older.list(`${bucket}/${key}`).reverse();
  }

  /** Adds an object or, with no content, a delete marker. Unless versioning is enabled it replaces the null version. */
  add(bucket: Bucket, key: string, content?: ObjectContent): { added: Version; replaced: Version | undefined } {
    const versioned = bucket.versioning === 'Enabled';
    const replaced = versioned ? undefined : this.remove({ bucket: bucket.name, key, versionId: NULL_VERSION });
    const previous = this.latest.get(bucket.name, key);
    if (previous) this.older.put(`${bucket.name}/${key}`, previous.versionId, previous);
    const sequence = (previous?.sequence ?? 0) + 1;
    const versionId = versioned
      ? sequence.toString(16).padStart(8, '0') + randomBytes(12).toString('hex')
      : NULL_VERSION;
    const added = { key, versionId, sequence, modifiedAt: Date.now(), content };
    this.latest.put(bucket.name, key, added);
    return { added, replaced };
  }

  rewrite(bucket: string, version: Version): void {
    const isLatest = this.latest.get(bucket, version.key)?.versionId === version.versionId;
    if (isLatest) this.latest.put(bucket, version.key, version);
    else this.older.put(`${bucket}/${version.key}`, version.versionId, version);
  }

  remove(address: Required<ObjectAddress>): Version | undefined {
    const { bucket, key, versionId } = address;
    const removed = this.find(address);
    const history = `${bucket}/${key}`;
    if (this.latest.get(bucket, key)?.versionId !== versionId) {
      if (removed) this.older.delete(history, versionId);
      return removed;
    }
    // The null version sorts last whatever its age, so the newest is one of the last two.
    const [next] = this.older.before(history, 'z', 2).sort((a, b) => b.sequence - a.sequence);
    if (next) {
      this.older.delete(history, next.versionId);
      this.latest.put(bucket, key, next);
    } else {
      this.latest.delete(bucket, key);
    }
    return removed;
  }
}
