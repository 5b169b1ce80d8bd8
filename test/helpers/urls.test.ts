import { expect, test } from 'vitest';
import { redact } from '../../src/helpers/common/failure.ts';
import { locateInS3 } from '../../src/helpers/download/s3-location.ts';
import { proxyFor } from '../../src/helpers/http/proxy.ts';

const ENDPOINTS = [
  { Hostname: 's3.amazonaws.com', Default: true },
  { Hostname: 'objects.example:8773', Region: 'eucalyptus' },
];

test.each([
  ['http://s3.amazonaws.com/b/k', { bucket: 'b', resource: '/b/k', signatureVersion: 2, portable: true }],
  ['https://a.b.s3.amazonaws.com/k', { bucket: 'a.b', resource: '/a.b/k', signatureVersion: 2 }],
  ['https://s3-us-west-2.amazonaws.com/b/k', { bucket: 'b', region: 'us-west-2', signatureVersion: 4, portable: true }],
  ['https://s3-logs.s3-fips.us-east-2.amazonaws.com/k', { bucket: 's3-logs', region: 'us-east-2', portable: true }],
  ['http://b.s3.cn-north-1.amazonaws.com.cn/k', { bucket: 'b', region: 'cn-north-1', portable: true }],
  ['http://b.s3.eu-west-1.amazonaws.com/k', { bucket: 'b', portable: false }],
  ['https://b.s3.dualstack.eu-west-1.amazonaws.com/k', { bucket: 'b', region: 'eu-west-1', portable: false }],
  ['http://objects.example:8773/b/k', { bucket: 'b', region: 'eucalyptus', signatureVersion: 4, portable: true }],
])('%s is in S3', (url, location) => {
  expect(locateInS3(new URL(url), ENDPOINTS)).toMatchObject(location);
});

test.each([
  'https://nots3.amazonaws.com/b',
  'https://s3.amazonaws.com.example/b',
  'http://b.s3-website-us-east-1.amazonaws.com/',
])('%s is not in S3', (url) => {
  expect(locateInS3(new URL(url), ENDPOINTS)).toBeUndefined();
});

test.each([
  ['http://a.example', 'other, a.example', undefined],
  ['http://10.1.2.3', '10.0.0.0/8', undefined],
  ['http://a.example', '*', undefined],
  ['http://a.example', '10.0.0.0/8,', 'http://proxy:3128'],
  ['https://a.example', '', undefined],
])('the proxy for %s with no_proxy=%s is %s', (url, no_proxy, expected) => {
  expect(proxyFor(new URL(url), {}, { HTTP_PROXY: 'proxy:3128', no_proxy })).toBe(expected);
});

test('passwords and signatures are hidden, and other queries are not', () => {
  expect(redact('https://ann:p@ss@host/a and http://host/b?X-Amz-Signature=1 and http://host/c?page=a@b')).toBe(
    'https://***@host/a and http://host/b?*** and http://host/c?page=a@b',
  );
});
