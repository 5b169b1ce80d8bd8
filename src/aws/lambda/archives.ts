import { createHash } from 'node:crypto';
import type { Readable } from 'node:stream';
import type { Egress } from '../../egress/egress.ts';
import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import type { S3 } from '../s3/s3.ts';
import { invalid } from './errors.ts';
import type { AbsentCode, Archive, Code } from './model.ts';

/** Lambda's limit on a function with its layers. */
export const MAX_UNZIPPED_BYTES = 262_144_000;
/** This limit is ours. Empty files would otherwise count for nothing. */
const MAX_ENTRIES = 200_000;
const DOWNLOAD_TIMEOUT_MS = 300_000;

/** Where a zip file comes from, in the API's words. */
export interface ArchiveSource {
  ZipFile?: Uint8Array;
  S3Bucket?: string;
  S3Key?: string;
  S3ObjectVersion?: string;
}

/** Lambda's own copies of zip files. They are kept among S3's bodies, and are never unpacked on the host. */
export class Archives {
  private readonly bodyIds: Collection<string>;
  /** The copies that are being checked, and have no function or layer yet. */
  private readonly held = new Set<string>();

  constructor(
    private readonly context: ServiceContext,
    private readonly s3: S3,
    private readonly egress: Egress | undefined,
    private readonly codeInUse: () => (Code | undefined)[],
  ) {
    this.bodyIds = context.store.collection('lambda.archives');
  }

  /** Copies and checks a zip file. The copy is kept if `use` stores a function or a layer that has it. */
  async take<T>(region: string, source: ArchiveSource, use: (code: Archive | AbsentCode) => T): Promise<T> {
    const { ZipFile, S3Bucket: bucket, S3Key: key } = source;
    if (!ZipFile && (!bucket || !key)) throw invalid('Please provide a source for function code.');
    const chunks = ZipFile ? [ZipFile] : await this.readObject(region, source);
    if (!chunks) return use({ kind: 'absent', bucket: bucket!, key: key! });
    const hash = createHash('sha256');
    let length = 0;
    async function* hashed(): AsyncGenerator<Uint8Array> {
      for await (const chunk of chunks as AsyncIterable<Uint8Array>) {
        if ((length += chunk.length) > MAX_UNZIPPED_BYTES) throw tooLarge();
        hash.update(chunk);
        yield chunk;
      }
    }
    const { bodyId, size } = await this.s3.bodies.write(hashed(), (body) => {
      this.held.add(body.bodyId);
      this.bodyIds.put('', body.bodyId, body.bodyId);
      return { owner: body, displaced: [] };
    });
    try {
      const contents = await inspect(this.s3.bodies.pathOf(bodyId));
      return use({ kind: 'archive', bodyId, bytes: size, ...contents, sha256: hash.digest('base64') });
    } finally {
      this.held.delete(bodyId);
      await this.discardUnused();
    }
  }

  open({ bodyId }: Archive): Readable {
    return this.s3.bodies.read(bodyId);
  }

  /** Never rejects: what it fails to remove, the next start does. */
  async discardUnused(): Promise<void> {
    const stored = this.bodyIds.list('');
    if (stored.length === 0) return;
    const used = new Set(this.codeInUse().map((code) => code?.kind === 'archive' && code.bodyId));
    const unused = stored.filter((id) => !used.has(id) && !this.held.has(id));
    for (const id of unused) this.bodyIds.delete('', id);
    await this.s3.bodies.discard(unused).catch((error: unknown) => this.context.log(messageOf(error)));
  }

  private async readObject(region: string, source: ArchiveSource): Promise<Readable | undefined> {
    const { S3Bucket, S3Key, S3ObjectVersion } = source;
    if (this.s3.isElsewhere({ bucket: S3Bucket!, key: S3Key! })) return this.download(source);
    const refusal = (code: string, message: string, explanation: string): ApiError =>
      invalid(`Error occurred while GetObject. S3 Error Code: ${code}. S3 Error Message: ${message}`, explanation);
    const bucket = this.s3.buckets.get(S3Bucket!);
    if (bucket.region !== region) {
      const message = `The bucket is in this region: ${bucket.region}. Please use this region to retry the request`;
      throw refusal('PermanentRedirect', message, "A function's code must be in a bucket of its own region.");
    }
    let content;
    try {
      content = this.s3.objects.get({ bucket: bucket.name, key: S3Key!, versionId: S3ObjectVersion }).content;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (bucket.assumed) return undefined;
      throw refusal(error.code, error.message, `Upload the code to s3://${bucket.name}/${S3Key} first.`);
    }
    if (content.size > MAX_UNZIPPED_BYTES) throw tooLarge();
    return this.s3.bodies.read(content.bodyId);
  }

  /** A bucket that refuses us may well admit the user's account on AWS, so its refusal is no verdict. */
  private async download({ S3Bucket, S3Key, S3ObjectVersion }: ArchiveSource): Promise<Readable | undefined> {
    if (!/^[a-z0-9][a-z0-9.-]+$/.test(S3Bucket!)) return undefined;
    const query = S3ObjectVersion ? `?versionId=${encodeURIComponent(S3ObjectVersion)}` : '';
    const path = `/${S3Key!.split('/').map(encodeURIComponent).join('/')}${query}`;
    const response = await this.egress?.get(`${S3Bucket}.s3.amazonaws.com`, path, DOWNLOAD_TIMEOUT_MS);
    if (response?.status === 200) return response.body;
    response?.body.destroy();
    return undefined;
  }
}

function tooLarge(): ApiError {
  return invalid(`Unzipped size must be smaller than ${MAX_UNZIPPED_BYTES} bytes`);
}

/** Reads the zip file's directory alone. The agent holds each entry to the size that this gives. */
async function inspect(path: string): Promise<Pick<Archive, 'unzippedBytes' | 'hasNativeCode'>> {
  const { default: yauzl } = await import('yauzl');
  let [bytes, entries, hasNativeCode] = [0, 0, false];
  try {
    for await (const entry of (await yauzl.openPromise(path)).eachEntry()) {
      if ((bytes += entry.uncompressedSize) > MAX_UNZIPPED_BYTES) throw tooLarge();
      hasNativeCode ||= /\.(so|node)$/.test(entry.fileName);
      if (++entries > MAX_ENTRIES) throw invalid(`Stackyard takes a zip file of at most ${MAX_ENTRIES} entries.`);
    }
  } catch (error) {
    if (error instanceof ApiError) throw error;
    throw invalid(
      'Could not unzip uploaded file. Please check your file, then try to upload again.',
      `The code is not a valid zip file: ${messageOf(error)}`,
    );
  }
  if (entries === 0) throw invalid('Uploaded file must be a non-empty zip');
  return { unzippedBytes: bytes, hasNativeCode };
}
