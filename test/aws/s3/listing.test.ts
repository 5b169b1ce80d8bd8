import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listObjects } from '../../../src/aws/s3/listing.ts';
import { Bucket, failure, useStorage } from '../../support/storage.ts';

const world = useStorage();
const setVersioning = (Status) => world.s3.putBucketVersioning({ Bucket, VersioningConfiguration: { Status } });
const put = (Key, Body = Key) => world.s3.putObject({ Bucket, Key, Body });
const namesIn = (page) => [
  ...(page.Contents ?? []).map((each) => each.Key),
  ...(page.CommonPrefixes ?? []).map((each) => each.Prefix),
];

test('both listings page through keys and common prefixes', async () => {
  for (const key of ['a', 'b/1', 'b/2', 'c d', 'e/1']) await put(key);
  const query = { Bucket, Delimiter: '/', MaxKeys: 2 };
  const first = await world.s3.listObjectsV2(query);
  const second = await world.s3.listObjectsV2({ ...query, ContinuationToken: first.NextContinuationToken });
  expect([first, second].map(namesIn)).toEqual([
    ['a', 'b/'],
    ['c d', 'e/'],
  ]);
  expect([first.IsTruncated, second.IsTruncated, first.KeyCount]).toEqual([true, false, 2]);

  const { NextMarker } = await world.s3.listObjects(query);
  expect(namesIn(await world.s3.listObjects({ ...query, Marker: NextMarker, EncodingType: 'url' }))).toEqual([
    'c%20d',
    'e/',
  ]);
  expect(await failure(world.s3.listObjectsV2({ Bucket, ContinuationToken: '!' }))).toBe('InvalidArgument');
});

test('paging gives what a plain filter of the sorted keys gives', () => {
  const text = (minLength, maxLength) =>
    fc.string({ unit: fc.constantFrom('a', 'b', '/', '\uFFFD', '😀', '\u{10FFFF}'), minLength, maxLength });
  const cases = [fc.uniqueArray(text(1, 5), { maxLength: 300, size: 'max' }), text(0, 2), text(0, 1)];
  const { versions } = world.services.s3;
  const bytewise = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));
  const property = fc.property(...cases, fc.integer({ min: 5, max: 250 }), (keys, prefix, delimiter, limit) => {
    versions.latest.clear(Bucket);
    for (const key of keys) versions.add({ name: Bucket }, key, {});
    const rolledUp = keys
      .filter((key) => key.startsWith(prefix))
      .map((key) => {
        const at = delimiter ? key.indexOf(delimiter, prefix.length) : -1;
        return at < 0 ? key : key.slice(0, at + delimiter.length);
      });
    const listed = [];
    for (let after = ''; after !== undefined; ) {
      const page = listObjects(versions, { bucket: Bucket, prefix, delimiter, after, limit });
      listed.push(...[...page.items.map((item) => item.key), ...page.prefixes].sort(bytewise));
      after = page.resumeAfter?.key;
    }
    expect(listed).toEqual([...new Set(rolledUp)].sort(bytewise));
  });
  fc.assert(property, { numRuns: 60 });
});

test('a delete marker hides an object until it is itself deleted', async () => {
  await put('dir/a', 'unversioned');
  await setVersioning('Enabled');
  const { VersionId } = await put('dir/a', 'second');
  const marker = await world.s3.deleteObject({ Bucket, Key: 'dir/a' });
  expect(marker.DeleteMarker).toBe(true);
  expect(await failure(world.read('dir/a'))).toBe('NoSuchKey');
  expect(await failure(world.read('dir/a', { VersionId: marker.VersionId }))).toBe('MethodNotAllowed');
  expect(namesIn(await world.s3.listObjectsV2({ Bucket, Delimiter: '/' }))).toEqual([]);
  await expect(world.s3.deleteBucket({ Bucket })).rejects.toThrow('You must delete all versions in the bucket.');

  await world.s3.deleteObject({ Bucket, Key: 'dir/a', VersionId: marker.VersionId });
  expect(await world.read('dir/a')).toBe('second');
  await world.s3.deleteObject({ Bucket, Key: 'dir/a', VersionId });
  expect(await world.read('dir/a')).toBe('unversioned');
});

test('with versioning suspended a write replaces only the null version', async () => {
  await put('a', 'first');
  await setVersioning('Enabled');
  const { VersionId } = await put('a', 'second');
  await setVersioning('Suspended');
  await put('a', 'third');
  expect((await world.s3.listObjectVersions({ Bucket })).Versions).toMatchObject([
    { VersionId: 'null', IsLatest: true },
    { VersionId, IsLatest: false },
  ]);
  expect(world.bodyFiles()).toHaveLength(2);
});

test.each([false, true])('versions are each listed once (deleting on the way: %s)', async (deleting) => {
  await setVersioning('Enabled');
  const ids = { a: [], b: [] };
  for (const key of 'aabab') ids[key].unshift((await put(key)).VersionId);
  const listed = [];
  let page = { IsTruncated: true };
  while (page.IsTruncated) {
    const markers = { KeyMarker: page.NextKeyMarker, VersionIdMarker: page.NextVersionIdMarker };
    page = await world.s3.listObjectVersions({ Bucket, MaxKeys: 2, ...markers });
    listed.push(...page.Versions.map((version) => version.VersionId));
    const Objects = page.Versions.map(({ Key, VersionId }) => ({ Key, VersionId }));
    if (deleting) await world.s3.deleteObjects({ Bucket, Delete: { Objects } });
  }
  expect(listed).toEqual([...ids.a, ...ids.b]);
  expect(await failure(world.s3.deleteBucket({ Bucket }))).toBe(deleting ? 'no failure' : 'BucketNotEmpty');
});
