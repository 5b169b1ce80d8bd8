import { beforeAll, expect, test } from 'vitest';
import { useCapped } from '../support/capped.ts';
import { REFUSED } from '../support/excesses.mjs';
import { PREPARATIONS, REQUESTS, send } from '../support/excessive-requests.mjs';

const yard = useCapped();
let server;

beforeAll(async () => {
  const link = new URL((await yard.cli(['console', '--print'])).stdout.trim());
  server = { port: link.port, keys: yard.settings().credentials, token: link.hash.replace('#token=', '') };
  for (const request of PREPARATIONS) expect(await send(server, request)).toMatch(/^20/);
});

test.for(Object.entries(REQUESTS))('a request is refused: %s', async ([, [make, refusal]]) => {
  const answer = (await send(server, make())).slice(-1000 * 1000);
  expect(answer.slice(0, 500)).toMatch(/^4/);
  expect(answer).toMatch(refusal);
});

// test/long/limits.test.ts gives them all to `check`, `plan` and `up`.
test.for([
  'deep YAML lists',
  'Fn::Base64 of itself',
  'a large mapping read often',
  'growth in user data',
  'a nested pattern',
])("the console's review refuses %s", async (name) => {
  const [make, refusal] = REFUSED[name];
  const body = JSON.stringify({ name: 's', region: 'us-east-1', file: '/t', texts: { '/t': make() }, parameters: {} });
  expect(await send(server, { path: '/_stackyard/api/console/review', body, console: true })).toMatch(refusal);
});

const ALIASES = Array.from({ length: 40 }, (_, n) => `  a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]\n`).join('');

test.for([
  ['an endless template', ['check', '/dev/zero'], '', /larger than/],
  ['endless parameters', ['plan', 'small.yaml', '--parameters', '/dev/zero'], '', /larger than/],
  [
    'aliases among parameters',
    ['check', 'small.yaml', '--parameters', 'small.test.yaml'],
    `Parameters:\n  a0: &a0 x\n${ALIASES}`,
    /not text or a list/,
  ],
  [
    'a long list repeated among parameters',
    ['check', 'small.yaml', '--parameters', 'small.test.yaml'],
    `a: &a [${'x,'.repeat(200_000)}]\n${Array.from({ length: 40_000 }, (_, n) => `b${n}: *a\n`).join('')}`,
    /more than 1 MB/,
  ],
  ['aliases in a checks file', ['test', 'small.yaml'], `parameters:\n  a0: &a0 x\n${ALIASES}`, /alias/],
  ['a deep checks file', ['test', 'small.yaml'], `parameters: ${'['.repeat(900_000)}`, /too large or too deep/],
])('a file is refused: %s', async ([, args, content, refusal]) => {
  yard.write('small.yaml', 'Resources: {A: {Type: AWS::SNS::Topic}}');
  yard.write('small.test.yaml', content);
  const { code, stdout, stderr } = await yard.cli(args);
  expect((stdout + stderr).slice(0, 1000)).toMatch(refusal);
  expect(code).toBeOneOf([1, 2]);
});
