import { mkdir, writeFile } from 'node:fs/promises';
import { generateKey } from '../../aws/ec2/key-material.ts';
import { addKeyPair, findKeyPair } from '../../aws/ec2/key-pairs.ts';
import { isJsonObject, type Json } from '../../lib/json.ts';
import { Serial } from '../../lib/serial.ts';
import type { Template } from '../../template/model.ts';
import type { Deployer } from '../dependencies.ts';

const KEY_NAME = 'stackyard';

/** Old templates declare these as plain strings, and show what they are by where they use them. */
const TYPE_BY_PROPERTY = new Map([
  ['KeyName', 'AWS::EC2::KeyPair::KeyName'],
  ['VpcId', 'AWS::EC2::VPC::Id'],
  ['SubnetId', 'AWS::EC2::Subnet::Id'],
]);

export interface Supplied {
  name: string;
  value: string;
  note: string;
}

/** Values for the key pair, VPC and subnet parameters that were given none and have no default. */
export async function supplyParameters(
  deployer: Pick<Deployer, 'home' | 'services'>,
  region: string,
  template: Template,
  given: Record<string, string>,
): Promise<Supplied[]> {
  const { ec2 } = deployer.services;
  const supplied: Supplied[] = [];
  let subnetsTaken = 0;
  for (const [name, declaration] of template.parameters) {
    if (Object.hasOwn(given, name) || declaration.default !== undefined) continue;
    const supply = (value: string, what: string): void => {
      supplied.push({ name, value, note: `${name} was not set, so it is ${what}.` });
    };
    switch (declaration.type === 'String' ? typeByUse(template.document.Resources, name) : declaration.type) {
      case 'AWS::EC2::KeyPair::KeyName':
        supply(KEY_NAME, `the key pair "${KEY_NAME}", whose private key is ${await ensureKeyPair(deployer, region)}`);
        break;
      case 'AWS::EC2::VPC::Id':
        supply(ec2.defaults(region).vpcId, 'the default VPC');
        break;
      case 'AWS::EC2::Subnet::Id': {
        const { subnetIds } = ec2.defaults(region);
        supply(subnetIds[subnetsTaken++ % subnetIds.length] ?? '', 'a subnet of the default VPC');
        break;
      }
      case 'List<AWS::EC2::Subnet::Id>':
        supply(ec2.defaults(region).subnetIds.join(','), "the default VPC's subnets");
        break;
    }
  }
  return supplied;
}

function typeByUse(value: Json | undefined, parameter: string): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, member] of Object.entries(value)) {
    const type =
      isJsonObject(member) && member.Ref === parameter ? TYPE_BY_PROPERTY.get(key) : typeByUse(member, parameter);
    if (type) return type;
  }
  return undefined;
}

/** Keys are made one at a time, or two deployments could each make one and leave the wrong private key's file. */
const keyMaking = new Serial();

/** Makes the region's key pair if it lacks one, and gives the private key's file. */
async function ensureKeyPair(
  { home, services: { ec2 } }: Pick<Deployer, 'home' | 'services'>,
  region: string,
): Promise<string> {
  const file = home.path('keys', `${encodeURIComponent(region)}.pem`);
  await keyMaking.run(async () => {
    if (findKeyPair(ec2.region(region), KEY_NAME)) return;
    const key = await generateKey('ed25519');
    await mkdir(home.path('keys'), { recursive: true, mode: 0o700 });
    await writeFile(file, key.privateKey, { mode: 0o600 });
    await ec2.change(region, (state) => addKeyPair(state, KEY_NAME, key));
  });
  return file;
}
