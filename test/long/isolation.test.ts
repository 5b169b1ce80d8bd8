import { once } from 'node:events';
import { createServer } from 'node:http';
import { CloudFormation } from '@aws-sdk/client-cloudformation';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { hostAddresses } from '../../src/lib/addresses.ts';
import { engineGateways } from '../support/engine.ts';
import { serving } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';
import { group, ref, tcpFrom, twoSubnets } from '../support/vpc-template.ts';

const ADDRESSES = { ours: '10.0.0.10', theirs: '10.0.0.20' };
const visitors = [];
const onHost = createServer((_, response) => response.end('the host')).on('connection', (socket) =>
  visitors.push(socket.remoteAddress),
);
let yard, formation, port, outputs;

/** Both stacks have a VPC of the same range. Its guest admits everybody, and serves its stack's name on the host's port. */
function template(name) {
  const place = { SubnetId: ref('Public'), PrivateIpAddress: ADDRESSES[name] };
  const script = `${serving(name, port)}cfn-signal --stack ${name} --resource Inner\n`;
  const { Resources } = twoSubnets(
    { InnerGroup: group(tcpFrom('0.0.0.0/0', port)) },
    { ...place, UserData: { 'Fn::Base64': script } },
  );
  Resources.Inner.Metadata = { owner: `only for ${name}` };
  return {
    Resources,
    Outputs: { Address: { Value: { 'Fn::GetAtt': 'Inner.PublicIp' } }, Id: { Value: ref('Inner') } },
  };
}

beforeAll(async () => {
  await once(onHost.listen(0, '0.0.0.0'), 'listening');
  ({ port } = onHost.address());
  yard = await startStackyard();
  formation = new CloudFormation(yard.settings());
  const up = async (name) => {
    const result = await yard.up(yard.write(`${name}.json`, template(name)));
    expect(result, result.stderr).toMatchObject({ code: 0 });
    return [name, result.outputs];
  };
  outputs = Object.fromEntries(await Promise.all(Object.keys(ADDRESSES).map(up)));
});
afterAll(async () => {
  onHost.close();
  await yard.dispose();
});

const inGuest = (script) => yard.sh('ours/Inner', script);

/** What our guest is served at each of these hosts, on the port of the test's listener. */
async function servedAt(hosts) {
  const fetchAll = `for host in ${hosts.join(' ')}; do echo "$host $(curl -s --connect-timeout 1 $host:${port})" & done; wait`;
  const lines = (await inGuest(fetchAll)).stdout.split('\n').filter(Boolean);
  return Object.fromEntries(lines.map((line) => line.split(/ (.*)/, 2)));
}

test("a guest's identity reads its own stack, and neither reads nor signals another", async () => {
  const Wait = { Type: 'AWS::CloudFormation::WaitCondition', CreationPolicy: { ResourceSignal: { Timeout: 'PT1H' } } };
  await formation.createStack({ StackName: 'waiting', TemplateBody: JSON.stringify({ Resources: { Wait } }) });
  const [{ StackId }] = (await formation.describeStacks({ StackName: 'theirs' })).Stacks;

  expect((await inGuest('cfn-get-metadata --stack ours --resource Inner')).stdout).toContain('only for ours');
  const attempts = await Promise.all(
    [
      'cfn-get-metadata --stack theirs --resource Inner',
      `cfn-get-metadata --stack ${StackId} --resource Inner`,
      'cfn-init --stack theirs --resource Inner',
      'cfn-signal --stack waiting --resource Wait',
      `cfn-signal --stack theirs --resource Inner --id ${outputs.theirs.Id} --exit-code 1`,
    ].map(inGuest),
  );
  for (const { code, stdout, stderr } of attempts) {
    expect([code, stderr]).toEqual([1, expect.stringMatching(/AccessDenied|not allowed to call/)]);
    expect(stdout + stderr).not.toContain('only for theirs');
  }
  const { StackEvents } = await formation.describeStackEvents({ StackName: 'waiting' });
  expect(StackEvents.map(({ ResourceStatus }) => ResourceStatus)).not.toContain('CREATE_COMPLETE');
});

test("a guest's identity opens no other call, even about its own stack", async () => {
  const identity = (part) => `curl -s 169.254.169.254/latest/dynamic/instance-identity/${part}`;
  const header = `Authorization: CFN_V1 $(${identity('document')} | base64 -w0):$(${identity('signature')} | tr -d '\\n')`;
  const call = async (query) =>
    (await inGuest(`curl -s -H "${header}" 'https://cloudformation.us-east-1.amazonaws.com/?${query}'`)).stdout;
  expect(await call('Action=DescribeStackResource&StackName=ours&LogicalResourceId=Inner')).toContain('only for ours');
  const refused = ['DescribeStacks', 'DescribeStackResources', 'GetTemplate'].flatMap((action) =>
    Object.keys(ADDRESSES).map((name) => call(`Action=${action}&StackName=${name}`)),
  );
  for (const answer of await Promise.all(refused)) expect(answer).toContain('<Code>AccessDenied</Code>');
});

test.each(['packages', 'none'])('with egress %s, a guest reaches neither another VPC nor the host', async (mode) => {
  if (mode !== 'packages') await yard.killAndServe('--egress', mode);
  // What should answer does, so the rest is not silent for some other reason.
  const answering = {
    '127.0.0.1': 'ours',
    [ADDRESSES.ours]: 'ours',
    [outputs.ours.Address]: 'ours',
    [outputs.theirs.Address]: 'theirs',
  };
  await expect.poll(() => servedAt(Object.keys(answering)), { timeout: 90_000 }).toEqual(answering);

  const silent = new Set([
    ADDRESSES.theirs,
    // No guest is given an address that ends so.
    outputs.ours.Address.replace(/\d+$/, '255'),
    '10.0.0.1',
    'host.docker.internal',
    'host.containers.internal',
    ...(await engineGateways(yard)),
    ...hostAddresses(),
  ]);
  expect(await servedAt([...silent])).toEqual(Object.fromEntries([...silent].map((host) => [host, ''])));
  expect(visitors).toEqual([]);
});

test('the listener that no guest reached answers on the host', async () => {
  expect(await (await fetch(`http://127.0.0.1:${port}`)).text()).toBe('the host');
});
