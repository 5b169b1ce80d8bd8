import { createHash, randomBytes } from 'node:crypto';
import { request } from 'node:http';
import { Readable } from 'node:stream';
import { describe, expect, test, vi } from 'vitest';
import { S3 } from '../../../src/aws/s3/s3.ts';
import { Bucket, codeOf, failure, useStorage } from '../../support/storage.ts';

const world = useStorage();
const md5 = (data) => createHash('md5').update(data).digest('hex');

describe('objects', () => {
  test('keep their bytes, headers, metadata and tags', async () => {
    const settings = { ContentType: 'text/plain', CacheControl: 'no-cache', Metadata: { colour: 'red' } };
    const put = await world.s3.putObject({ Bucket, Key: 'a', Body: 'héllo', Tagging: 'k=v%20w', ...settings });
    expect(put).toMatchObject({ ETag: `"${md5('héllo')}"`, ServerSideEncryption: 'AES256' });
    expect(put.VersionId).toBeUndefined();
    expect(await world.s3.headObject({ Bucket, Key: 'a' })).toMatchObject({ ...settings, ContentLength: 6 });
    expect(await world.read('a')).toBe('héllo');
    expect((await world.s3.getObjectTagging({ Bucket, Key: 'a' })).TagSet).toEqual([{ Key: 'k', Value: 'v w' }]);
  });

  test('may have any key, and no key names a file', async () => {
    const keys = ['../../up', 'a//b/', '/lead', 'a b+c%20?#&=', '__proto__', 'é😀', `<&>"'`, ' pad ', 'l\r\nm', '\x01'];
    for (const Key of keys) await world.s3.putObject({ Bucket, Key, Body: Key });
    for (const Key of keys) expect(await world.read(Key)).toBe(Key);
    const { Contents } = await world.s3.listObjectsV2({ Bucket });
    expect(Contents.map((each) => each.Key).sort()).toEqual(keys.toSorted());
    expect(world.bodyFiles()).toEqual(keys.map(() => expect.stringMatching(/^[\da-f-]{36}$/)));

    await world.s3.deleteObjects({ Bucket, Delete: { Objects: keys.map((Key) => ({ Key })) } });
    expect(world.bodyFiles()).toEqual([]);
    expect(await failure(world.s3.putObject({ Bucket, Key: 'é'.repeat(513), Body: 'x' }))).toBe('KeyTooLongError');
    expect(await failure(world.s3.putObject({ Bucket, Key: 'a\0b', Body: 'x' }))).toBe('InvalidURI');
  });

  test('are read by range and on condition', async () => {
    const { ETag } = await world.s3.putObject({ Bucket, Key: 'a', Body: '0123456789' });
    const ranges = ['bytes=2-4', 'bytes=7-', 'bytes=-2', 'bytes=8-99', 'bytes=5-2'];
    expect(await Promise.all(ranges.map((Range) => world.read('a', { Range })))).toEqual([
      '234',
      '789',
      '89',
      '89',
      '0123456789',
    ]);
    expect(await failure(world.read('a', { Range: 'bytes=10-' }))).toBe('InvalidRange');
    expect(await failure(world.read('a', { IfMatch: '"other"' }))).toBe('PreconditionFailed');
    expect(await world.read('a', { IfMatch: ETag, IfUnmodifiedSince: new Date(0) })).toBe('0123456789');
    for (const condition of [{ IfNoneMatch: ETag }, { IfModifiedSince: new Date() }]) {
      await expect(world.read('a', condition)).rejects.toMatchObject({ $metadata: { httpStatusCode: 304 } });
    }
    expect(await failure(world.read('b'))).toBe('NoSuchKey');
  });

  test('are written on condition, by one of two rivals', async () => {
    const rivals = ['one', 'two'].map((Body) =>
      failure(world.s3.putObject({ Bucket, Key: 'a', Body, IfNoneMatch: '*' })),
    );
    expect(new Set(await Promise.all(rivals))).toEqual(new Set(['PreconditionFailed', 'no failure']));
    expect(world.bodyFiles()).toHaveLength(1);
  });

  test('are copied with or without their metadata', async () => {
    await world.s3.putObject({ Bucket, Key: 'a b', Body: 'x', Metadata: { from: 'source' } });
    const copy = { Bucket, CopySource: `${Bucket}/a%20b`, Metadata: { from: 'request' } };
    expect((await world.s3.copyObject({ ...copy, Key: 'c' })).CopyObjectResult.ETag).toBe(`"${md5('x')}"`);
    expect(await failure(world.s3.copyObject({ ...copy, Key: 'a b' }))).toBe('InvalidRequest');
    await world.s3.copyObject({ ...copy, Key: 'a b', MetadataDirective: 'REPLACE' });
    expect((await world.s3.headObject({ Bucket, Key: 'c' })).Metadata).toEqual({ from: 'source' });
    expect((await world.s3.headObject({ Bucket, Key: 'a b' })).Metadata).toEqual({ from: 'request' });
    expect(await world.read('a b')).toBe('x');
  });

  test('are not overwritten by a call that is not implemented', async () => {
    await world.s3.putObject({ Bucket, Key: 'a', Body: 'kept' });
    const hold = world.s3.putObjectLegalHold({ Bucket, Key: 'a', LegalHold: { Status: 'ON' } });
    expect(await failure(hold)).toBe('NotImplemented');
    expect(codeOf(await world.sendSigned('DELETE', `/${Bucket}/a?someday`))).toBe('NotImplemented');
    expect(await world.read('a')).toBe('kept');
  });

  test('are not mistaken for a key that differs after a NUL', async () => {
    await world.s3.putObject({ Bucket, Key: 'a', Body: 'kept' });
    const keys = ['a&#0;b', 'a&#xD800;'].map((key) => `<Object><Key>${key}</Key></Object>`).join('');
    expect((await world.sendSigned('POST', `/${Bucket}?delete`, {}, `<Delete>${keys}</Delete>`)).status).toBe(200);
    expect((await world.s3.listObjectsV2({ Bucket, Prefix: 'a\0' })).KeyCount).toBe(0);
    expect(await world.read('a')).toBe('kept');
  });

  test('are read as text up to a limit', async () => {
    await world.s3.putObject({ Bucket, Key: 'a', Body: 'é' });
    expect(await world.services.s3.readText({ bucket: Bucket, key: 'a' }, 2)).toBe('é');
    await expect(world.services.s3.readText({ bucket: Bucket, key: 'a' }, 1)).rejects.toMatchObject({
      code: 'EntityTooLarge',
    });
  });
});

describe('uploads', () => {
  test.each(['CRC32', 'CRC32C', 'CRC64NVME', 'SHA1', 'SHA256'])('stream with a trailing %s', async (algorithm) => {
    const data = randomBytes(200_000);
    const Body = Readable.from([data.subarray(0, 70_000), data.subarray(70_000)]);
    await world.s3.putObject({ Bucket, Key: 'a', Body, ContentLength: data.length, ChecksumAlgorithm: algorithm });
    const got = await world.s3.getObject({ Bucket, Key: 'a', ChecksumMode: 'ENABLED' });
    expect(got[`Checksum${algorithm}`]).toBeTruthy();
    expect(got.ContentEncoding).toBeUndefined();
    expect(md5(await got.Body.transformToByteArray())).toBe(md5(data));
  });

  const chunked = (length) => ({
    'X-Amz-Content-Sha256': 'STREAMING-UNSIGNED-PAYLOAD-TRAILER',
    'x-amz-trailer': 'x-amz-checksum-crc32',
    'x-amz-decoded-content-length': length,
  });
  test.each([
    ['XAmzContentSHA256Mismatch', { 'X-Amz-Content-Sha256': '0'.repeat(64) }, 'new'],
    ['BadDigest', { 'content-md5': Buffer.alloc(16).toString('base64') }, 'new'],
    ['BadDigest', { 'x-amz-checksum-crc32': 'AAAAAA==' }, 'new'],
    ['BadDigest', chunked('3'), '3\r\nnew\r\n0\r\nx-amz-checksum-crc32:AAAAAA==\r\n\r\n'],
    ['BadDigest', chunked('3'), '3\r\nnew\r\n0\r\n\r\n'],
    ['IncompleteBody', chunked('9'), '9\r\nnew'],
    ['IncompleteBody', chunked('9'), '3\r\nnew\r\n0\r\n\r\n'],
    ['EntityTooLarge', chunked('6000000000'), ''],
  ])('that fail with %s change nothing', async (code, headers, body) => {
    await world.s3.putObject({ Bucket, Key: 'a', Body: 'old' });
    expect(codeOf(await world.sendSigned('PUT', `/${Bucket}/a`, headers, body))).toBe(code);
    expect(await world.read('a')).toBe('old');
    expect(world.bodyFiles()).toHaveLength(1);
  });

  async function startUpload() {
    const headers = { 'Content-Length': 100, 'X-Amz-Content-Sha256': 'UNSIGNED-PAYLOAD' };
    const signed = world.sign({ method: 'PUT', path: `/${Bucket}/a`, headers });
    const upload = request(`${world.endpoint}/${Bucket}/a`, { method: 'PUT', headers: signed.headers });
    upload.on('error', () => {}).write('half');
    await vi.waitUntil(() => world.bodyFiles().length === 2, 20_000);
    return upload;
  }

  test('leave no file when the client goes away', async () => {
    await world.s3.putObject({ Bucket, Key: 'a', Body: 'old' });
    (await startUpload()).destroy();
    await vi.waitUntil(() => world.bodyFiles().length === 1, 20_000);
    expect(await world.read('a')).toBe('old');
  });

  test('that a kill cut short are cleared away at the next start', async () => {
    await world.s3.putObject({ Bucket, Key: 'a', Body: 'old' });
    const upload = await startUpload();
    const restarted = new S3(world.context);
    expect(world.bodyFiles()).toHaveLength(1);
    expect(await restarted.readText({ bucket: Bucket, key: 'a' }, 9)).toBe('old');
    upload.end('x'.repeat(96));
    await new Promise((resolve) => upload.on('response', resolve));
  });
});

describe('multipart uploads', () => {
  const big = randomBytes(5 * 1024 * 1024);

  async function uploadParts(bodies, options = {}) {
    const { UploadId } = await world.s3.createMultipartUpload({ Bucket, Key: 'a', ContentType: 'a/b', ...options });
    const upload = { Bucket, Key: 'a', UploadId };
    const Parts = [];
    for (const [index, Body] of bodies.entries()) {
      const PartNumber = index + 1;
      Parts.push({ PartNumber, ...(await world.s3.uploadPart({ ...upload, ...options, PartNumber, Body })) });
    }
    const complete = (Parts) => world.s3.completeMultipartUpload({ ...upload, MultipartUpload: { Parts } });
    return { upload, Parts, complete };
  }

  test('join their parts, with the ETag and checksum that AWS gives', async () => {
    const { Parts, complete } = await uploadParts([big, 'tail', 'unused'], { ChecksumAlgorithm: 'SHA256' });
    const ofParts = (algorithm, encoding) => {
      const digests = [big, 'tail'].map((part) => createHash(algorithm).update(part).digest());
      return `${createHash(algorithm).update(Buffer.concat(digests)).digest(encoding)}-2`;
    };
    expect(await complete(Parts.slice(0, 2))).toMatchObject({
      ETag: `"${ofParts('md5', 'hex')}"`,
      ChecksumSHA256: ofParts('sha256', 'base64'),
    });
    const got = await world.s3.getObject({ Bucket, Key: 'a' });
    expect(got.ContentType).toBe('a/b');
    expect(md5(await got.Body.transformToByteArray())).toBe(md5(Buffer.concat([big, Buffer.from('tail')])));
    expect(await world.read('a', { PartNumber: 2 })).toBe('tail');
    expect(world.bodyFiles()).toHaveLength(1);
  });

  test('copy a range as a part', async () => {
    await world.s3.putObject({ Bucket, Key: 'source', Body: '0123456789' });
    const { upload, complete } = await uploadParts([]);
    const copy = { ...upload, PartNumber: 1, CopySource: `${Bucket}/source` };
    expect(await failure(world.s3.uploadPartCopy({ ...copy, CopySourceRange: 'bytes=5-10' }))).toBe('InvalidArgument');
    const { CopyPartResult } = await world.s3.uploadPartCopy({ ...copy, CopySourceRange: 'bytes=2-4' });
    await complete([{ PartNumber: 1, ETag: CopyPartResult.ETag }]);
    expect(await world.read('a')).toBe('234');
  });

  test('survive a faulty completion, and leave nothing when aborted', async () => {
    const { upload, Parts, complete } = await uploadParts(['small', 'tail']);
    expect(await failure(complete(Parts))).toBe('EntityTooSmall');
    expect(await failure(complete(Parts.toReversed()))).toBe('InvalidPartOrder');
    expect(await failure(complete([{ PartNumber: 1, ETag: '"other"' }]))).toBe('InvalidPart');
    expect((await world.s3.listParts(upload)).Parts.map((part) => part.Size)).toEqual([5, 4]);
    expect((await world.s3.listMultipartUploads({ Bucket })).Uploads).toMatchObject([{ UploadId: upload.UploadId }]);
    await world.s3.abortMultipartUpload(upload);
    expect(await failure(complete(Parts))).toBe('NoSuchUpload');
    expect(world.bodyFiles()).toEqual([]);
  });
});
