import type { JsonObject } from '../../lib/json.ts';
import type { Tag } from '../common/tags.ts';

export interface PublicAccessBlock {
  BlockPublicAcls?: boolean;
  IgnorePublicAcls?: boolean;
  BlockPublicPolicy?: boolean;
  RestrictPublicBuckets?: boolean;
}

export interface Bucket {
  name: string;
  region: string;
  createdAt: number;
  tags: Tag[];
  /** A canned ACL, such as `private`. */
  acl: string;
  ownership?: string;
  publicAccessBlock?: PublicAccessBlock;
  versioning?: 'Enabled' | 'Suspended';
  policy?: string;
  /** `--assume` made it. If the template `named` it, an object that it lacks may well be in the real one. */
  assumed?: 'named' | 'invented';
  /**
   * The configurations that are only stored and read back. Each is in the API's shape, under the name of its
   * subresource.
   */
  configurations: Record<string, JsonObject | undefined>;
}

export interface ObjectAddress {
  bucket: string;
  key: string;
  versionId?: string;
}

export interface Checksum {
  algorithm: string;
  /** The digest in base64, followed by `-<count>` if it is a checksum of parts' checksums. */
  value: string;
}

/** What an uploader says about an object. */
export interface ObjectSettings {
  /** The headers that are sent back with the body: `content-type`, `x-amz-meta-*` and the like. */
  headers: Record<string, string>;
  acl: string;
  tags: Tag[];
}

export interface Content {
  bodyId: string;
  size: number;
  /** The ETag, with its quotes. */
  etag: string;
  checksum?: Checksum;
}

export interface ObjectContent extends Content, ObjectSettings {
  /** The sizes of its parts, if it came by multipart upload. */
  partSizes?: number[];
}

export interface Version {
  key: string;
  /** The id is the text `null` unless versioning was enabled when the version was written. */
  versionId: string;
  /** The sequence orders the versions of one key. */
  sequence: number;
  modifiedAt: number;
  /** A delete marker has no content. */
  content?: ObjectContent;
}

export type StoredObject = Version & { content: ObjectContent };

/** Bytes on their way in. `checksum` is known once `chunks` has ended. */
export interface Payload {
  chunks: AsyncIterable<Uint8Array>;
  checksum?: Checksum;
}

export interface Upload {
  id: string;
  key: string;
  startedAt: number;
  settings: ObjectSettings;
  checksum?: { algorithm: string; type: 'COMPOSITE' | 'FULL_OBJECT' };
}

export interface Part extends Content {
  number: number;
  modifiedAt: number;
}
