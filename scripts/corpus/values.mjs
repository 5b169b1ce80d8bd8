// Plausible values for what a template requires, guessed from a name, a type and constraints.
import {
  CreateKeyPairCommand,
  DescribeRouteTablesCommand,
  DescribeSecurityGroupsCommand,
  DescribeSubnetsCommand,
  EC2Client,
} from '@aws-sdk/client-ec2';
import fc from 'fast-check';

const KEY_NAME = 'corpus';
const SOME_UUID = '01234567-89ab-cdef-0123-456789abcdef';

/** Makes a key pair, and gives the guesses that suit this account: patterns of names, each with its values. */
export async function prepareGuesses(settings) {
  const ec2 = new EC2Client(settings);
  await ec2.send(new CreateKeyPairCommand({ KeyName: KEY_NAME, KeyType: 'ed25519' }));
  const subnets = (await ec2.send(new DescribeSubnetsCommand())).Subnets.slice(0, 2);
  const [group] = (await ec2.send(new DescribeSecurityGroupsCommand())).SecurityGroups;
  const [routeTable] = (await ec2.send(new DescribeRouteTablesCommand())).RouteTables;
  ec2.destroy();
  const arn = (service, resource) => `arn:aws:${service}:${settings.region}:${group.OwnerId}:${resource}`;
  return [
    [/KeyName|KeyPair/i, [KEY_NAME]],
    [/Cidr/i, ['10.99.0.0/24']],
    [/Subnet/i, subnets.map(({ SubnetId }) => SubnetId)],
    [/AvailabilityZone/i, subnets.map(({ AvailabilityZone }) => AvailabilityZone)],
    [/SecurityGroup|-sg$/i, [group.GroupId]],
    [/RouteTable/i, [routeTable.RouteTableId]],
    [/Vpc(::)?(Id)?$/i, [group.VpcId]],
    [/Image(::)?Id|AmiId/i, ['ami-0123456789abcdef0']],
    [/InstanceType/i, ['t3.micro']],
    [/Region/i, [settings.region]],
    [/Mail/i, ['operator@example.com']],
    [/Url$/i, ['https://example.com/']],
    [/Cert/i, [arn('acm', `certificate/${SOME_UUID}`)]],
    [/Kms/i, [arn('kms', `key/${SOME_UUID}`)]],
    [/Topic/i, [arn('sns', 'corpus')]],
    [/Password/i, ['Secret12345']],
  ];
}

export function guess(guesses, name, isList = false) {
  const values = guesses.find(([pattern]) => pattern.test(name))?.[1];
  return values && (isList ? values.join(',') : values[/(2|B)(Id)?$/i.test(name) ? values.length - 1 : 0]);
}

export function requiredParameters({ Parameters }, guesses) {
  return Object.entries(Parameters ?? {})
    .filter(([, declaration]) => declaration?.Default === undefined)
    .map(([name, declaration]) => [name, valueFor(name, declaration ?? {}, guesses)]);
}

function valueFor(name, { Type = '', AllowedValues, AllowedPattern = '.*', MinLength = 0, MinValue = '1' }, guesses) {
  if (Array.isArray(AllowedValues)) return AllowedValues[0];
  if (Type === 'Number') return MinValue;
  const isList = Type.includes('List');
  if (Type.includes('AWS::')) return guess(guesses, Type.replace(/>+$/, ''), isList) ?? '';
  const candidates = [guess(guesses, name, isList), name.toLowerCase().slice(0, 12).padEnd(MinLength, 'x')];
  try {
    const pattern = new RegExp(`^(?:${AllowedPattern})$`);
    const fitting = candidates.find((each) => each !== undefined && pattern.test(each));
    return fitting ?? fc.sample(fc.stringMatching(pattern), { seed: 1, numRuns: 1 })[0];
  } catch {
    // Java's patterns are not all JavaScript's. The deployment will say whether the guess will do.
    return candidates.find(Boolean);
  }
}
