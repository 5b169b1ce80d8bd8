import { once } from 'node:events';
import { connect } from 'node:net';
import { describe, expect, test } from 'vitest';
import { useCapped } from '../support/capped.ts';
import { LEGAL, REFUSED } from '../support/excesses.mjs';
import { HANDLE } from '../support/stacks.ts';

const yard = useCapped();
let stacks = 0;

function run(command, template) {
  const name = command === 'check' ? [] : ['--name', `s${++stacks}`];
  return yard.cli([
    command,
    yard.write('template.json', typeof template === 'string' ? template : JSON.stringify(template)),
    ...name,
  ]);
}

test('a sender that goes on after its refusal is cut off', async () => {
  const socket = connect(Number(yard.env.STACKYARD_PORT), '127.0.0.1').on('error', () => {});
  socket.write('PUT /bucket/key HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n');
  const sending = setInterval(() => socket.write('1\r\nx\r\n'), 100);
  expect(String(await once(socket, 'data'))).toContain('NoSuchBucket');
  await new Promise((resolve) => socket.on('close', resolve));
  clearInterval(sending);
}, 60_000);

// Only a deployment sees these grow.
const grown = (seed, times) => Array.from({ length: times }).reduce((V) => ({ 'Fn::Sub': ['${V}${V}', { V }] }), seed);
const many = (definition) => Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`N${n}`, definition]));
const NESTED = { Resources: many({ Type: 'AWS::CloudFormation::Stack', Properties: { TemplateURL: 'child.json' } }) };

test.for([
  [
    "from a resource's value",
    { Resources: { HANDLE, ...many({ ...HANDLE, Metadata: { V: grown({ Ref: 'HANDLE' }, 13) } }) } },
  ],
  ['over nested stacks', NESTED, { Resources: { A: { ...HANDLE, Metadata: { V: grown('x', 22) } } } }],
  ["over nested stacks' outputs", NESTED, { Resources: { HANDLE }, Outputs: { O: { Value: grown('x', 22) } } }],
])('up refuses growth %s', async ([, template, child = {}]) => {
  yard.write('child.json', child);
  const { code, stdout, stderr } = await run('up', template);
  expect((stdout + stderr).slice(-5000)).toContain('Stackyard stops when functions have produced');
  expect(code).toBe(1);
});

describe.each(['check', 'plan', 'up'])('%s, under a memory cap', (command) => {
  test.for(Object.entries(REFUSED))('refuses %s', async ([, [make, refusal]]) => {
    const { code, stdout, stderr } = await run(command, make());
    expect(stdout + stderr).toMatch(refusal);
    expect(code).toBe(1);
  });

  test.for(Object.entries(LEGAL))('takes %s', async ([, make]) => {
    const { code, stdout, stderr } = await run(command, make());
    expect(code, (stdout + stderr).slice(-1000)).toBe(0);
    if (command !== 'up') return;
    // A server holds its live stacks, and the cap is for one template.
    expect(await yard.cli(['down', `s${stacks}`])).toMatchObject({ code: 0 });
  });
});
