import { partitionOf, urlSuffixOf, zoneIdOf } from '../../lib/regions.ts';
import type { ImdsPlan } from '../../protocol/router/network-plan.ts';
import { USUAL_ROOT } from '../../schemas/requests/block-devices.ts';
import { architectureOfType } from '../../schemas/requests/launches.ts';
import { bareDeviceName } from '../../schemas/requests/volumes.ts';
import { isoToTheSecond } from '../common/timestamps.ts';
import { privateDnsNameOf, publicDnsNameOf } from './host-names.ts';
import { derivedId } from './ids.ts';
import { signIdentity } from './instance-identity.ts';
import type { Instance } from './model.ts';
import type { Region } from './region.ts';
import { isInGroup } from './tags.ts';
import { volumesOf } from './volume-contents.ts';
import { blocksOf } from './vpcs.ts';

// This file builds what the instance metadata service serves to one instance.

/** An entry without a value is absent, as it is on EC2. */
type Entries = Record<string, string | undefined>;

export function metadataPlan(region: Region, instance: Instance, secret: string): ImdsPlan {
  const { enabled, tokensRequired, servesTags } = instance.metadataOptions;
  const { instanceProfileArn } = instance;
  const profile = instanceProfileArn ? region.account.findInstanceProfile(instanceProfileArn) : undefined;
  const document = identityDocument(region, instance);
  const tags = servesTags ? instance.tags.filter(({ Key }) => !Key.includes('/')) : [];
  const entries = [
    ...below('meta-data', generalEntries(region, instance)),
    ...below(`meta-data/network/interfaces/macs/${instance.mac}`, interfaceEntries(region, instance)),
    ...below('meta-data/block-device-mapping', deviceEntries(region, instance)),
    ...below('meta-data/tags/instance', Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]))),
    ...below('meta-data/iam', { info: profile && profileInfo(instance, profile) }),
    ...below('dynamic/instance-identity', { document, signature: signIdentity(secret, document) }),
  ];
  return {
    enabled,
    tokensRequired,
    entries: Object.fromEntries(entries),
    userDataBase64: instance.userData,
    roleName: profile?.roleName,
  };
}

function below(folder: string, entries: Entries): [string, string][] {
  return Object.entries(entries).flatMap(([path, text]) => (text === undefined ? [] : [[`${folder}/${path}`, text]]));
}

function sharedEntries(region: Region, instance: Instance): Entries {
  return {
    'local-hostname': privateDnsNameOf(instance),
    mac: instance.mac,
    'public-hostname': publicDnsNameOf(region, instance) || undefined,
    'security-groups': instance.securityGroupIds.map((id) => region.groups.get(id).name).join('\n'),
  };
}

function generalEntries(region: Region, instance: Instance): Entries {
  return {
    ...sharedEntries(region, instance),
    'ami-id': instance.imageId,
    'ami-launch-index': String(instance.reservation?.index ?? 0),
    'ami-manifest-path': '(unknown)',
    'autoscaling/target-lifecycle-state': isInGroup(instance)
      ? instance.leavingGroup
        ? 'Terminated'
        : 'InService'
      : undefined,
    hostname: privateDnsNameOf(instance),
    'instance-action': 'none',
    'instance-id': instance.id,
    'instance-life-cycle': instance.spot ? 'spot' : 'on-demand',
    'instance-type': instance.type,
    'local-ipv4': instance.privateAddress,
    'placement/availability-zone': instance.zone,
    'placement/availability-zone-id': zoneIdOf(region.name, instance.zone),
    'placement/region': region.name,
    profile: 'default-hvm',
    'public-ipv4': instance.publicAddress,
    'public-keys/': instance.key && `0=${instance.key.name}`,
    'public-keys/0/openssh-key': instance.key && `${instance.key.publicKey}\n`,
    'reservation-id': instance.reservation?.id ?? derivedId('r', instance.id),
    'services/domain': urlSuffixOf(region.name),
    'services/partition': partitionOf(region.name),
  };
}

/** EC2 lists the volumes that an instance was launched with, and none that was attached since. */
function deviceEntries(region: Region, { id, rootDevice = USUAL_ROOT.device }: Instance): Entries {
  const others = volumesOf(region, id).filter(
    ({ attachment }) => attachment.mapped && attachment.device !== rootDevice,
  );
  const numbered = others.map(
    ({ attachment }, index) => [`ebs${index + 1}`, bareDeviceName(attachment.device)] as const,
  );
  return { ami: rootDevice, ...Object.fromEntries(numbered), root: rootDevice };
}

function interfaceEntries(region: Region, instance: Instance): Entries {
  const vpc = region.vpcs.get(instance.vpcId);
  const { publicAddress, privateAddress } = instance;
  return {
    ...sharedEntries(region, instance),
    ...(publicAddress && { [`ipv4-associations/${publicAddress}`]: privateAddress }),
    'device-number': '0',
    'interface-id': instance.interfaceId,
    'local-ipv4s': privateAddress,
    'owner-id': region.account.id,
    'public-ipv4s': publicAddress,
    'security-group-ids': instance.securityGroupIds.join('\n'),
    'subnet-id': instance.subnetId,
    'subnet-ipv4-cidr-block': region.subnets.get(instance.subnetId).cidr,
    'vpc-id': vpc.id,
    'vpc-ipv4-cidr-block': vpc.cidr,
    'vpc-ipv4-cidr-blocks': blocksOf(vpc).join('\n'),
  };
}

function profileInfo(instance: Instance, profile: { arn: string; id: string }): string {
  return asMetadataJson({
    Code: 'Success',
    LastUpdated: isoToTheSecond(instance.launchedAt),
    InstanceProfileArn: profile.arn,
    InstanceProfileId: profile.id,
  });
}

function identityDocument(region: Region, instance: Instance): string {
  return asMetadataJson({
    accountId: region.account.id,
    architecture: architectureOfType(instance.type),
    availabilityZone: instance.zone,
    billingProducts: null,
    devpayProductCodes: null,
    marketplaceProductCodes: null,
    imageId: instance.imageId,
    instanceId: instance.id,
    instanceType: instance.type,
    kernelId: null,
    pendingTime: isoToTheSecond(instance.launchedAt),
    privateIp: instance.privateAddress,
    ramdiskId: null,
    region: region.name,
    version: '2017-09-30',
  });
}

/** EC2 writes one member a line with a space before the colon, and scripts cut it up with awk. */
function asMetadataJson(members: Record<string, string | null>): string {
  const lines = Object.entries(members).map(([name, value]) => `  "${name}" : ${JSON.stringify(value)}`);
  return `{\n${lines.join(',\n')}\n}`;
}
