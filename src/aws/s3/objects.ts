import { createHash } from 'node:crypto';
import { ApiError } from '../../lib/api-error.ts';
import { checkNewAcl } from './acls.ts';
import type { Bodies } from './bodies.ts';
import type { Buckets } from './buckets.ts';
import { digesting } from './digests.ts';
import { noSuchKey, notImplemented, preconditionFailed, S3Error } from './errors.ts';
import type { Bucket, ObjectAddress, ObjectContent, ObjectSettings, Payload, StoredObject, Version } from './model.ts';
import { checkTags } from './tags.ts';
import { NULL_VERSION, type Versions } from './versions.ts';

const MAX_KEY_BYTES = 1024;

export interface WriteConditions {
  ifMatch?: string;
  ifNoneMatch?: string;
}

export function sameEtag(a: string, b: string): boolean {
  return a.replaceAll('"', '') === b.replaceAll('"', '');
}

export function checkNewObject(bucket: Bucket, key: string, settings: ObjectSettings): void {
  if (Buffer.byteLength(key) > MAX_KEY_BYTES) throw new ApiError('KeyTooLongError', 'Your key is too long');
  checkNewAcl(bucket, settings.acl);
  checkTags(settings.tags, 'Object');
}

/** Reads, writes and deletes objects, and keeps their versions and their bodies in step. */
export class Objects {
  constructor(
    private readonly buckets: Buckets,
    private readonly versions: Versions,
    private readonly bodies: Bodies,
  ) {}

  get(address: ObjectAddress): StoredObject {
    this.buckets.get(address.bucket);
    const { key, versionId } = address;
    const version = this.versions.find(address);
    if (version?.content) return { ...version, content: version.content };
    const headers = version && { 'x-amz-delete-marker': 'true', 'x-amz-version-id': version.versionId };
    if (versionId === undefined) throw noSuchKey(key, headers);
    if (version) {
      const message = 'The specified method is not allowed against this resource.';
      throw new S3Error('MethodNotAllowed', message, { status: 405, headers });
    }
    throw new S3Error('NoSuchVersion', 'The specified version does not exist.', {
      status: 404,
      elements: { Key: key, VersionId: versionId },
    });
  }

  async put(
    address: ObjectAddress,
    payload: Payload,
    settings: ObjectSettings,
    conditions: WriteConditions = {},
  ): Promise<StoredObject> {
    checkNewObject(this.buckets.get(address.bucket), address.key, settings);
    const md5 = createHash('md5');
    return this.bodies.write(digesting(payload.chunks, md5), (body) => {
      const content = { ...body, ...settings, etag: `"${md5.digest('hex')}"`, checksum: payload.checksum };
      return this.adopt(address, content, conditions);
    });
  }

  /** Makes a body that has been written the key's latest version. */
  adopt(
    address: ObjectAddress,
    content: ObjectContent,
    conditions: WriteConditions,
  ): { owner: StoredObject; displaced: string[] } {
    const bucket = this.buckets.get(address.bucket);
    this.checkConditions(address, conditions);
    const { added, replaced } = this.versions.add(bucket, address.key, content);
    return { owner: { ...added, content }, displaced: bodiesOf(replaced) };
  }

  amend(address: ObjectAddress, changes: Partial<Pick<ObjectSettings, 'acl' | 'tags'>>): StoredObject {
    const object = this.get(address);
    if (changes.acl) checkNewAcl(this.buckets.get(address.bucket), changes.acl);
    if (changes.tags) checkTags(changes.tags, 'Object');
    Object.assign(object.content, changes);
    this.versions.rewrite(address.bucket, object);
    return object;
  }

  /** Resolves to the delete marker that was added, or else to the version that was removed. */
  async delete(address: ObjectAddress, conditions: WriteConditions = {}): Promise<Version | undefined> {
    const bucket = this.buckets.get(address.bucket);
    this.checkConditions(address, conditions);
    if (bucket.versioning && address.versionId === undefined) {
      const { added, replaced } = this.versions.add(bucket, address.key);
      await this.bodies.discard(bodiesOf(replaced));
      return added;
    }
    const removed = this.versions.remove({ ...address, versionId: address.versionId ?? NULL_VERSION });
    await this.bodies.discard(bodiesOf(removed));
    return removed;
  }

  private checkConditions(address: ObjectAddress, { ifMatch, ifNoneMatch }: WriteConditions): void {
    const current = this.versions.find(address)?.content;
    if (ifNoneMatch !== undefined) {
      if (ifNoneMatch !== '*') throw notImplemented('an If-None-Match other than * on a write, and nor does AWS');
      if (current) throw preconditionFailed('If-None-Match');
    }
    if (ifMatch === undefined) return;
    if (!current) throw noSuchKey(address.key);
    if (ifMatch !== '*' && !sameEtag(ifMatch, current.etag)) throw preconditionFailed('If-Match');
  }
}

function bodiesOf(version: Version | undefined): string[] {
  return version?.content ? [version.content.bodyId] : [];
}
