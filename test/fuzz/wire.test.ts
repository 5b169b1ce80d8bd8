import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import aws4 from 'aws4';
import { afterAll, beforeAll, expect } from 'vitest';
import { conditionContext } from '../../src/aws/iam/policy/conditions.ts';
import { evaluate } from '../../src/aws/iam/policy/evaluate.ts';
import { checkPolicy } from '../../src/aws/iam/policy/grammar.ts';
import { statementsOf } from '../../src/aws/iam/policy/statements.ts';
import { isLike } from '../../src/aws/iam/policy/wildcards.ts';
import { s3Api } from '../../src/aws/s3/api/api.ts';
import { decodeChunks } from '../../src/aws/s3/api/aws-chunked.ts';
import { checkFilterPolicy, passesFilter } from '../../src/aws/sns/filter-policy.ts';
import { stsApi } from '../../src/aws/sts/api/api.ts';
import { readFrames } from '../../src/compute/docker/frames.ts';
import { ApiError } from '../../src/lib/api-error.ts';
import { lookUpZones } from '../../src/lib/dns-zones.ts';
import { exceedsLimits } from '../../src/lib/json-text.ts';
import { startGateway } from '../support/gateway.ts';
import { fuzz, ODD_TEXTS, unlessRefused } from './fuzz.ts';

const CONTENT = '0123456789';
let gateway;

beforeAll(async () => {
  gateway = await startGateway(s3Api, stsApi);
  await send(signed({ method: 'PUT', path: '/bucket' }));
  await send(signed({ method: 'PUT', path: '/bucket/key', body: CONTENT }));
});
afterAll(() => gateway.dispose());

const signed = (request) =>
  aws4.sign({ host: 'localhost', service: 's3', region: 'us-east-1', ...request }, gateway.context.rootKey);

async function send({ method = 'GET', path, headers, body = '' }) {
  const lowered = Object.fromEntries(
    Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value)]),
  );
  const request = { method, url: path, headers: lowered, body: Readable.from([Buffer.from(body)]), scheme: 'http' };
  const response = await gateway.handler({ ...request, closed: new AbortController().signal });
  expect(gateway.logged.splice(0)).toEqual([]);
  return {
    ...response,
    text: String(response.body instanceof Readable ? await buffer(response.body) : (response.body ?? '')),
  };
}

/** The bytes as a network may deliver them. */
function inPieces(dice, bytes) {
  const cuts = [0, ...dice.some(6, () => dice.below(bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return Readable.from(cuts.slice(1).map((end, index) => bytes.subarray(cuts[index], end)));
}

fuzz('a garbled signature of any kind is refused, or is still good', 400, async (dice, note) => {
  const { accessKeyId } = gateway.context.rootKey;
  const request = dice.pick([
    signed({ path: '/bucket/key' }),
    signed({ path: '/bucket/key', signQuery: true }),
    signed({ service: 'sts', body: 'Action=GetCallerIdentity' }),
    { path: '/bucket/key', headers: { Authorization: `AWS ${accessKeyId}:c2ln`, Date: new Date().toUTCString() } },
    {
      path: `/bucket/key?AWSAccessKeyId=${accessKeyId}&Expires=9999999999&Signature=c2ln`,
      headers: { Host: 'localhost' },
    },
    {
      service: 'sts',
      path: '/',
      headers: { Authorization: `CFN_V1 ${btoa('{"instanceId":"i-1"}')}:c2ln`, Host: 'sts.amazonaws.com' },
    },
  ]);
  const words = [...ODD_TEXTS, ...'&?=;,'.split(''), '+275760-09-13T00:00:00Z'];
  const name = dice.pick(Object.keys(request.headers));
  if (dice.oneIn(3) || !name) request.path = `/${dice.garble(request.path.slice(1), words)}`;
  else request.headers[name] = dice.garble(String(request.headers[name]), words);
  const { status, text } = await send(note(request));
  if (status === 200) expect(text).toMatch(/^0123456789$|GetCallerIdentityResult/);
  else expect(text).toMatch(/<Code>\w+<|"__type"/);
});

fuzz('a Range gives the bytes that the reply says', 200, async (dice, note) => {
  const bound = () => dice.pick(['', 0, 3, 9, 10, '007', '9'.repeat(400)]);
  const range = `bytes=${bound()}-${bound()}`;
  const { status, headers, text } = await send(
    signed({ path: '/bucket/key', headers: { Range: note(dice.oneIn(3) ? dice.garble(range) : range) } }),
  );
  if (status === 416) return;
  const [first, last] = status === 206 ? headers['content-range'].match(/\d+/g).map(Number) : [0, 9];
  expect([text, headers['content-length']]).toEqual([CONTENT.slice(first, last + 1), String(last - first + 1)]);
});

fuzz(
  'an aws-chunked body decodes however it arrives, and a garbled one is at worst incomplete',
  300,
  async (dice, note) => {
    const chunks = dice.some(3, () => `a${dice.pick(ODD_TEXTS)}`);
    const whole = `${chunks.map((chunk) => `${Buffer.byteLength(chunk).toString(16)}\r\n${chunk}\r\n`).join('')}0\r\nx-sum:a\r\n\r\n`;
    const decode = (text, trailers = new Map()) =>
      buffer(decodeChunks(inPieces(dice, Buffer.from(note(text))), trailers));
    const trailers = new Map();
    expect([String(await decode(whole, trailers)), [...trailers]]).toEqual([chunks.join(''), [['x-sum', 'a']]]);
    await decode(dice.garble(whole)).catch((error) => expect(error.code).toBe('IncompleteBody'));
  },
);

fuzz("an exec's frames keep their streams apart however they arrive", 200, async (dice, note) => {
  const frames = note(dice.some(5, () => [1 + dice.below(2), Buffer.from(dice.pick(ODD_TEXTS))]));
  const bytes = Buffer.concat(
    frames.flatMap(([stream, data]) => [Buffer.from([stream, 0, 0, 0, 0, 0, data.length >> 8, data.length]), data]),
  );
  const read = { stdout: [], stderr: [] };
  for await (const { stream, data } of readFrames(inPieces(dice, bytes))) read[stream].push(data);
  const sent = (number) => Buffer.concat(frames.flatMap(([stream, data]) => (stream === number ? [data] : [])));
  expect([Buffer.concat(read.stdout), Buffer.concat(read.stderr)]).toEqual([sent(1), sent(2)]);
});

fuzz("a JSON text's depth is measured without reading it", 300, (dice, note) => {
  const value = note(dice.mutate(dice.mutate({ '"[': ['\\', { a: ['\\"{'] }] })));
  const depthOf = (each) =>
    typeof each === 'object' && each ? 1 + Math.max(0, ...Object.values(each).map(depthOf)) : 0;
  const depth = dice.below(6);
  expect(exceedsLimits(JSON.stringify(value), { depth })).toBe(depthOf(value) > depth);
});

fuzz('a policy is refused, or can be evaluated', 500, (dice, note) => {
  const use = dice.pick(['inline', 'managed', 'trust', 'resource']);
  const operators = [
    'StringLike',
    'ArnLike',
    'IpAddress',
    'DateLessThan',
    'NumericEquals',
    'Bool',
    'Null',
    'ForAllValues:StringEqualsIfExists',
  ];
  const statement = {
    Effect: 'Allow',
    Action: ['sts:AssumeRole'],
    ...(use !== 'trust' && { Resource: 'arn:aws:s3:::${aws:username}/*' }),
    ...(/trust|resource/.test(use) && { Principal: { AWS: ['123456789012'] } }),
    Condition: { [dice.pick(operators)]: { 'aws:username': [dice.pick([...ODD_TEXTS, '10.0.0.0/8'])] } },
  };
  const policy = note(dice.mutate({ Version: '2012-10-17', Statement: [statement] }));
  if (!unlessRefused(ApiError, () => checkPolicy(JSON.stringify(policy), use))) return;
  const caller = { arn: 'arn:aws:iam::123456789012:user/a', accountId: '123456789012' };
  const context = conditionContext({ 'aws:username': dice.pick(['a', '10.0.0.1']) });
  const statements = statementsOf(policy);
  const policies = /trust|resource/.test(use) ? { identity: [], resource: statements } : { identity: statements };
  expect(
    evaluate({ action: 'sts:AssumeRole', resource: 'arn:aws:s3:::a/b', caller, context }, policies).allowed,
  ).toBeTypeOf('boolean');
});

fuzz('a wildcard matches as its regular expression does', 500, (dice, note) => {
  const [value, pattern] = note(['ab', 'ab*?'].map((marks) => dice.some(6, () => dice.pick(marks)).join('')));
  expect(isLike(value, pattern)).toBe(
    new RegExp(`^${pattern.replaceAll('*', '.*').replaceAll('?', '.')}$`).test(value),
  );
});

fuzz('a filter policy is refused, or can be applied', 400, (dice, note) => {
  const rules = [
    { numeric: ['>', 1, '<', 5] },
    { 'anything-but': { prefix: 'a' } },
    { cidr: '10.0.0.0/8' },
    { exists: false },
    { suffix: 'a' },
  ];
  const policy = note(
    JSON.stringify(dice.mutate({ a: ['b', dice.pick(rules)], $or: [{ c: { d: [1] } }, { a: [null] }] })),
  );
  if (!unlessRefused(ApiError, () => checkFilterPolicy(policy, 'MessageBody') ?? true)) return;
  const body = JSON.stringify(dice.mutate({ a: '10.0.0.1', c: [{ d: 1 }] }));
  expect(passesFilter(policy, 'MessageBody', { body, attributes: {} })).toBeTypeOf('boolean');
});

fuzz('a private zone answers with the records of a name, or of a wildcard above it', 300, (dice, note) => {
  const name = (labels) => [...dice.some(3, () => dice.pick(labels)), 'test'].join('.');
  const records = dice
    .some(4, () => name(['a', 'b', '*']))
    .map((each) => ({ name: each, type: 'TXT', ttl: 1, values: [each] }));
  const asked = name(['a', 'b', '', 'constructor']);
  note({ records, asked });
  const { values = [] } = lookUpZones([{ name: 'test', isPrivate: true, records }], asked, 'TXT');
  if (records.some((record) => record.name === asked)) expect(new Set(values)).toEqual(new Set([asked]));
  else for (const owner of values) expect(owner.startsWith('*.') && asked.endsWith(owner.slice(1))).toBe(true);
});
