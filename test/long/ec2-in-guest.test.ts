import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { STAND_IN } from '../support/guest-templates.ts';
import { startStackyard } from '../support/stackyard.ts';
import { allowing, ec2, group, natInstance, ref, twoSubnets } from '../support/vpc-template.ts';

/** The instance makes itself the NAT, as one in a group must. Until then `Inner` has no way to signal. */
const BECOME_NAT = `#!/bin/bash -e
id=$(curl -s instance-data/latest/meta-data/instance-id)
aws ec2 associate-address --instance-id $id --allocation-id \${Address.AllocationId}
aws ec2 modify-instance-attribute --instance-id $id --source-dest-check '{"Value": false}'
aws ec2 authorize-security-group-ingress --group-id \${NatGroup} --protocol tcp --port 443 --source-group \${InnerGroup}
sysctl -w net.ipv4.ip_forward=1
iptables -t nat -A POSTROUTING -o eth0 -j MASQUERADE
route="--route-table-id \${PrivateRoutes} --destination-cidr-block 0.0.0.0/0 --instance-id $id"
aws ec2 replace-route $route || aws ec2 create-route $route
`;

let yard, deployed;
beforeAll(async () => {
  yard = await startStackyard();
  const { Nat } = natInstance({
    ImageId: STAND_IN,
    SourceDestCheck: undefined,
    IamInstanceProfile: ref('Profile'),
    UserData: { 'Fn::Base64': { 'Fn::Sub': BECOME_NAT } },
  });
  const template = twoSubnets({ Nat, NatGroup: group(), Address: ec2('EIP'), ...allowing('ec2:*') });
  const Outputs = Object.fromEntries(['Address', 'NatGroup', 'InnerGroup'].map((name) => [name, { Value: ref(name) }]));
  deployed = await yard.up(yard.write('nat.json', { ...template, Outputs }));
});
afterAll(() => yard.dispose());

async function inNat(script) {
  const { stdout, stderr } = await yard.sh('nat/Nat', script);
  expect(stderr).toBe('');
  return stdout.trim();
}

test('an instance makes itself a NAT with the AWS CLI, and up waits for that', async () => {
  expect(deployed, deployed.stderr).toMatchObject({ code: 0, status: 'CREATE_COMPLETE' });
  expect(await inNat('curl -s instance-data/latest/meta-data/public-ipv4')).toBe(deployed.outputs.Address);
});

test('it revokes a rule, and finds, reboots, stops, starts and terminates its neighbour', async () => {
  const { NatGroup, InnerGroup } = deployed.outputs;
  await inNat(
    `aws ec2 revoke-security-group-ingress --group-id ${NatGroup} --protocol tcp --port 443 --source-group ${InnerGroup}`,
  );
  expect((await yard.sh('nat/Inner', 'curl -s --connect-timeout 1 https://sts.amazonaws.com')).code).toBe(28);

  const filter = 'Name=tag:aws:cloudformation:logical-id,Values=Inner';
  const id = await inNat(
    `aws ec2 describe-instances --filters ${filter} --query Reservations[].Instances[].InstanceId --output text`,
  );
  const client = new EC2(yard.settings());
  const state = async () =>
    (await client.describeInstances({ InstanceIds: [id] })).Reservations[0].Instances[0].State.Name;
  const boot = async () => (await yard.sh(id, "cut -d' ' -f22 /proc/1/stat")).stdout;
  const patiently = { timeout: 120_000, interval: 500 };

  const first = await boot();
  await inNat(`aws ec2 reboot-instances --instance-ids ${id}`);
  await expect.poll(boot, patiently).toSatisfy((next) => next !== '' && next !== first);
  for (const [command, reached] of Object.entries({ stop: 'stopped', start: 'running', terminate: 'terminated' })) {
    await inNat(`aws ec2 ${command}-instances --instance-ids ${id}`);
    await expect.poll(state, patiently).toBe(reached);
  }
});
