import { createHash, randomBytes } from 'node:crypto';
import type { Collection } from '../../store/collection.ts';
import type { Store } from '../../store/store.ts';
import type { Bodies } from './bodies.ts';
import type { Buckets } from './buckets.ts';
import { assemble, type Completion, chooseParts, invalidPart, multipartEtag } from './complete-upload.ts';
import { digesting } from './digests.ts';
import { invalidArgument, S3Error } from './errors.ts';
import type { ObjectAddress, ObjectSettings, Part, Payload, StoredObject, Upload } from './model.ts';
import { checkNewObject, type Objects } from './objects.ts';

const MAX_PARTS = 10_000;

export type UploadAddress = ObjectAddress & { uploadId: string };

/** Multipart uploads in progress. */
export class Uploads {
  private readonly uploads: Collection<Upload>;
  private readonly parts: Collection<Part>;

  constructor(
    store: Store,
    private readonly buckets: Buckets,
    private readonly objects: Objects,
    private readonly bodies: Bodies,
  ) {
    this.uploads = store.collection('s3.uploads');
    this.parts = store.collection('s3.parts');
  }

  start({ bucket, key }: ObjectAddress, settings: ObjectSettings, checksum: Upload['checksum']): Upload {
    checkNewObject(this.buckets.get(bucket), key, settings);
    const startedAt = Date.now();
    // Ids sort by age, which is the order in which a key's uploads are listed.
    const upload = { id: startedAt.toString(16) + randomBytes(18).toString('hex'), key, startedAt, settings, checksum };
    this.uploads.put(bucket, upload.id, upload);
    return upload;
  }

  get({ bucket, key, uploadId }: UploadAddress): Upload {
    const upload = this.uploads.get(bucket, uploadId);
    if (upload?.key === key) return upload;
    throw new S3Error(
      'NoSuchUpload',
      'The specified upload does not exist. The upload ID may be invalid, or the upload may have been aborted or completed.',
      { status: 404, elements: { UploadId: uploadId } },
    );
  }

  list(bucket: string): Upload[] {
    return this.uploads.list(bucket);
  }

  partsOf(upload: Upload): Part[] {
    return this.parts.list(upload.id).sort((a, b) => a.number - b.number);
  }

  async putPart(address: UploadAddress, number: number, payload: Payload): Promise<Part> {
    if (!Number.isInteger(number) || number < 1 || number > MAX_PARTS) {
      const message = `Part number must be an integer between 1 and ${MAX_PARTS}, inclusive`;
      throw invalidArgument(message, 'partNumber', String(number));
    }
    this.get(address);
    const md5 = createHash('md5');
    return this.bodies.write(digesting(payload.chunks, md5), (body) => {
      const { id } = this.get(address);
      const replaced = this.parts.get(id, String(number));
      const etag = `"${md5.digest('hex')}"`;
      const part = { ...body, number, etag, checksum: payload.checksum, modifiedAt: Date.now() };
      this.parts.put(id, String(number), part);
      return { owner: part, displaced: replaced ? [replaced.bodyId] : [] };
    });
  }

  async complete(address: UploadAddress, completion: Completion): Promise<StoredObject> {
    const upload = this.get(address);
    const parts = chooseParts(upload, this.partsOf(upload), completion);
    const payload = assemble(upload, parts, completion, (part) => {
      // Another request may have aborted the upload, or replaced this part, since the parts were chosen.
      if (this.parts.get(this.get(address).id, String(part.number))?.bodyId !== part.bodyId) throw invalidPart();
      return this.bodies.read(part.bodyId);
    });
    return this.bodies.write(payload.chunks, (body) => {
      this.get(address);
      const partSizes = parts.map((part) => part.size);
      const content = {
        ...body,
        ...upload.settings,
        etag: multipartEtag(parts),
        checksum: payload.checksum,
        partSizes,
      };
      const { owner, displaced } = this.objects.adopt(address, content, completion);
      return { owner, displaced: [...displaced, ...this.forget(address.bucket, upload)] };
    });
  }

  async abort(bucket: string, uploads: Upload[]): Promise<void> {
    await this.bodies.discard(uploads.flatMap((upload) => this.forget(bucket, upload)));
  }

  /** Deletes an upload's records, and returns the ids of its parts' bodies. */
  private forget(bucket: string, upload: Upload): string[] {
    const bodyIds = this.partsOf(upload).map((part) => part.bodyId);
    this.parts.clear(upload.id);
    this.uploads.delete(bucket, upload.id);
    return bodyIds;
  }
}
