import { Route53 } from '@aws-sdk/client-route-53';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startStackyard } from '../../support/stackyard.ts';

let yard, route53, HostedZoneId;
beforeAll(async () => {
  yard = await startStackyard('--no-boot');
  route53 = new Route53(yard.settings());
  HostedZoneId = (await route53.createHostedZone({ Name: 'Example.test', CallerReference: 'first' })).HostedZone.Id;
});
afterAll(() => yard.dispose());

const record = (Name, Type, ...values) => ({
  Name,
  Type,
  TTL: 60,
  ResourceRecords: values.map((Value) => ({ Value })),
});
const change = (...changes) =>
  route53.changeResourceRecordSets({
    HostedZoneId,
    ChangeBatch: { Changes: changes.map(([Action, ResourceRecordSet]) => ({ Action, ResourceRecordSet })) },
  });

async function listed(zoneId = HostedZoneId) {
  const { ResourceRecordSets } = await route53.listResourceRecordSets({ HostedZoneId: zoneId });
  return ResourceRecordSets.filter(({ Type }) => Type !== 'NS' && Type !== 'SOA').map(
    ({ Name, ResourceRecords }) => `${Name} ${ResourceRecords[0].Value}`,
  );
}

test("a script's calls work from the AWS CLI: find the zone, upsert, wait, list", async () => {
  const aws = async (...args) => (await yard.aws('route53', ...args, '--output', 'text')).stdout.trim();
  const id = await aws('list-hosted-zones-by-name', '--dns-name', 'example.test', '--query', 'HostedZones[0].Id');
  const batch = JSON.stringify({
    Changes: [{ Action: 'UPSERT', ResourceRecordSet: record('*.example.test', 'TXT', '"a<b & c"') }],
  });
  const changeId = await aws(
    'change-resource-record-sets',
    '--hosted-zone-id',
    id,
    '--change-batch',
    batch,
    '--query',
    'ChangeInfo.Id',
  );
  expect((await route53.getChange({ Id: changeId })).ChangeInfo.Status).toBe('INSYNC');
  expect(await listed()).toEqual(['\\052.example.test. "a<b & c"']);

  const first = await route53.listResourceRecordSets({ HostedZoneId, MaxItems: 2 });
  expect(first).toMatchObject({ IsTruncated: true, NextRecordType: 'TXT' });
  const rest = await route53.listResourceRecordSets({ HostedZoneId, StartRecordName: first.NextRecordName });
  await expect(route53.deleteHostedZone({ Id: HostedZoneId })).rejects.toMatchObject({ name: 'HostedZoneNotEmpty' });
  await change(['DELETE', rest.ResourceRecordSets[0]]);
  expect(await listed()).toEqual([]);
});

const WWW = record('www.example.test', 'A', '192.0.2.1');
test.each([
  ['CREATE', WWW, 'but it already exists'],
  ['DELETE', { ...WWW, TTL: 5 }, 'do not match the current values'],
  ['DELETE', record('b.example.test', 'A', '192.0.2.1'), 'it was not found'],
  ['CREATE', record('www.example.test', 'CNAME', 'a.test'), 'conflicts with other records'],
  ['CREATE', record('example.test', 'CNAME', 'a.test'), 'not permitted at apex'],
  ['CREATE', record('www.notexample.test', 'A', '192.0.2.1'), 'not permitted in zone'],
  ['CREATE', record('b.example.test', 'A', 'a.test'), 'not a valid IPv4 address'],
  ['CREATE', record('b.example.test', 'TXT', 'bare'), 'enclosed in quotation marks'],
  ['CREATE', record('b.example.test', 'TXT', '"a" '.repeat(1001)), 'at most 4000 characters'],
  ['CREATE', record('b.example.test', 'MX', '65536 mail.test'), "encountered with '65536 mail.test'"],
  ['CREATE', record('b.example.test', 'SRV', '1 1 80 a..test'), "encountered with '1 1 80 a..test'"],
  ['CREATE', record('b.example.test', 'DS', '1 13 2'), 'not a valid DS record'],
  ['CREATE', record('b.example.test', 'NAPTR', '1 1 U sip x .'), 'not a valid NAPTR record'],
  ['CREATE', { ...WWW, SetIdentifier: 'heavy', Weight: 256 }, 'less than or equal to 255'],
  ['CREATE', { Name: 'b.example.test', Type: 'A' }, 'Expected exactly one of'],
  ['CREATE', { ...WWW, Weight: 1 }, "Missing field 'SetIdentifier'"],
])('a batch that goes on to %s %j is refused whole', async (action, second, message) => {
  await expect(change(['CREATE', WWW], [action, second])).rejects.toThrow(message);
  expect(await listed()).toEqual([]);
});

test.each([
  ['CAA', '0 issue "ca.test; account=1"'],
  ['DS', '123 4 5 1234567890abcdef'],
  ['HTTPS', '16 a.test alpn="h3,h2" port=8004'],
  ['MX', '0 .'],
  ['NAPTR', '100 50 "u" "E2U+sip" "!^(.*)$!sip:\\\\1@a.test!" .'],
  ['SRV', '10 5 80 a.test.'],
  ['SSHFP', '1 1 09F6A01D'],
  ['TLSA', '3 1 1 d2abde24'],
])('%s takes %s', async (type, value) => {
  await change(['CREATE', record('b.example.test', type, value)]);
  expect(await listed()).toEqual([`b.example.test. ${value}`]);
  await change(['DELETE', record('b.example.test', type, value)]);
});

const recordSet = (Name, value, zone: object = { HostedZoneName: 'example.test.' }) => ({
  Type: 'AWS::Route53::RecordSet',
  Properties: { ...zone, Name, Type: 'A', TTL: 60, ResourceRecords: [value] },
});
const deploy = (name, Resources, ...flags) => yard.up(yard.write(`${name}.json`, { Resources }), ...flags);

test("a stack's record is changed, renamed and deleted, and never takes another's", async () => {
  await deploy('site', { Www: recordSet('www.example.test', '192.0.2.1') });
  const rival = await deploy('rival', { Www: recordSet('www.example.test.', '192.0.2.9') });
  expect(rival.diagnosis).toMatchObject([{ message: expect.stringContaining('already exists') }]);
  await deploy('site', { Www: recordSet('www.example.test', '192.0.2.2') });
  expect(await deploy('site', { Www: recordSet('www.example.test', 'bad') })).toMatchObject({
    status: 'UPDATE_ROLLBACK_COMPLETE',
  });
  expect(await listed()).toEqual(['www.example.test. 192.0.2.2']);
  await deploy('site', { Www: recordSet('web.example.test', '192.0.2.2') });
  expect(await listed()).toEqual(['web.example.test. 192.0.2.2']);
  await yard.cli(['down', 'site']);
  expect(await listed()).toEqual([]);
});

test("an instance's public name and its address each fit one type of record, though they are equal here", async () => {
  const pointing = (Type, attribute) => {
    const { Properties, ...rest } = recordSet('host.example.test', { 'Fn::Sub': `\${Host.${attribute}}` });
    const Host = { Type: 'AWS::EC2::Instance', Properties: { ImageId: 'ami-12345678' } };
    return deploy('host', { Host, Record: { ...rest, Properties: { ...Properties, Type } } });
  };
  const warned = expect.stringContaining('CNAME to an address');
  const quiet = { code: 0, warnings: expect.not.arrayContaining([warned]) };
  expect((await pointing('CNAME', 'PublicIp')).warnings).toContainEqual(warned);
  expect(await pointing('A', 'PublicIp')).toMatchObject(quiet);
  expect(await pointing('CNAME', 'PublicDnsName')).toMatchObject(quiet);
  expect((await pointing('A', 'PublicDnsName')).diagnosis[0].reason).toContain('not a valid IPv4 address');
  await yard.cli(['down', 'host']);
});

test('a record needs its zone, which a given can supply', async () => {
  const undotted = await deploy('undotted', {
    Www: recordSet('www.example.test', '192.0.2.1', { HostedZoneName: 'example.test' }),
  });
  expect(undotted.diagnosis).toMatchObject([{ message: 'HostedZoneName must end with a dot.' }]);
  const resources = { Www: recordSet('www.given.test', '192.0.2.1', { HostedZoneId: 'Z0A1B2C3D' }) };
  expect((await deploy('given', resources)).diagnosis[0].reason).toContain('No hosted zone found with ID: Z0A1B2C3D');
  await deploy(
    'given',
    resources,
    '--given',
    yard.write('given.yaml', 'hostedZones: { Z0A1B2C3D: { name: given.test } }'),
  );
  expect(await listed('Z0A1B2C3D')).toEqual(['www.given.test. 192.0.2.1']);
});

test('a private zone warns of a VPC in which it cannot answer', async () => {
  const VPCs = [{ VPCId: { Ref: 'Vpc' }, VPCRegion: 'us-east-1' }];
  const { status, warnings } = await deploy('private', {
    Vpc: { Type: 'AWS::EC2::VPC', Properties: { CidrBlock: '10.0.0.0/16' } },
    Zone: { Type: 'AWS::Route53::HostedZone', Properties: { Name: 'corp.test', VPCs } },
  });
  expect(status).toBe('CREATE_COMPLETE');
  expect(warnings).toContainEqual(expect.stringMatching(/^Zone: .*needs both EnableDnsHostnames/));
  const { HostedZones } = await route53.listHostedZones({ HostedZoneType: 'PrivateHostedZone' });
  expect(HostedZones).toMatchObject([{ Name: 'corp.test.', Config: { PrivateZone: true } }]);
});
