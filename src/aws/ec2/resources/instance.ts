import { isDeepStrictEqual } from 'node:util';
import type { Attributes, ExistingResource, Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { hopLimitRule, regionRule } from '../../../schemas/requests/launches.ts';
import { enforce } from '../../../schemas/requests/rules.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { lenient } from '../../common/resources/notices.ts';
import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import type { Ec2 } from '../ec2.ts';
import { privateDnsNameOf, publicDnsNameOf } from '../host-names.ts';
import { settingsFrom } from '../instance-settings.ts';
import { FAILED_TO_START, stateOf } from '../instance-states.ts';
import { effectiveData, instanceTags, type LaunchRequest } from '../launch.ts';
import type { InterfaceData, LaunchData } from '../launch-data.ts';
import type { LaunchTemplateReference } from '../launch-templates.ts';
import type { Region } from '../region.ts';
import { declareTags } from '../tags.ts';
import { attachedAt, setDeleteOnTermination } from '../volume-attachments.ts';
import { guestRequestOf, prepareImage } from './instance-image.ts';
import { noteIgnoredLaunchData } from './launch-notices.ts';
import { requireVersionNumber } from './launch-template.ts';
import { type Attached, attachDeclared, detachDeclared, isAttached } from './volume.ts';

interface Properties extends Omit<LaunchData, 'IamInstanceProfile' | 'NetworkInterfaces'>, Tagged {
  AvailabilityZone?: string;
  IamInstanceProfile?: string;
  PropagateTagsToVolumeOnCreation?: boolean;
  Volumes?: Attached[];
  LaunchTemplate?: LaunchTemplateReference;
  NetworkInterfaces?: (Omit<InterfaceData, 'DeviceIndex'> & { DeviceIndex: string; GroupSet?: string[] })[];
}

/**
 * EC2 takes so long to boot that resources of these types are in place before user data runs, with or without a
 * DependsOn.
 */
export const NETWORK_TYPES = [
  'AWS::EC2::VPCGatewayAttachment',
  'AWS::EC2::Route',
  'AWS::EC2::SubnetRouteTableAssociation',
  'AWS::EC2::NetworkAclEntry',
  'AWS::EC2::SubnetNetworkAclAssociation',
  'AWS::EC2::VPCEndpoint',
  'AWS::EC2::EIPAssociation',
  'AWS::EC2::SecurityGroupIngress',
  'AWS::EC2::SecurityGroupEgress',
  'AWS::Route53::RecordSet',
  'AWS::Route53::RecordSetGroup',
];

export const instance: Handler<Properties> = {
  async create(resource, { ec2 }) {
    const request = readRequest(resource);
    const launched = ec2.launch(resource.stack.region, request);
    const id = resource.identify(launched.id);
    await ec2.change(launched.region, (region) => attachVolumes(region, resource, id));
    const image = await prepareImage(resource, ec2, launched);
    await resource.siblingsSettled(NETWORK_TYPES);
    await ec2.instances.boot(id, image, (line) => resource.progress(line));
    return attributesOf(ec2, resource.stack.region, id);
  },

  async update(resource, { ec2 }, previous) {
    const id = resource.physicalId;
    const region = ec2.region(resource.stack.region);
    const current = region.instances.get(id);
    const request = readRequest(resource);
    const data = effectiveData(region, request);
    const settings = settingsFrom(region, current, data);
    const tags = instanceTags(data, request.tags);
    enforce([hopLimitRule], data);
    if (settings.type !== current.type) enforce([regionRule], { data, region: region.name });
    await ec2.change(region.name, () => updateVolumes(region, resource, previous));

    const restartsForUserData = settings.userData !== current.userData && !resource.shortcuts.dev;
    if (restartsForUserData || settings.type !== current.type) {
      const meantToRun = current.state === 'running' || current.stateReason?.code === FAILED_TO_START;
      if (meantToRun && current.disk !== 'lost') resource.saveCheckpoint({ restart: true });
      await ec2.instances.command(id, 'stop');
    }
    await ec2.change(region.name, ({ instances }) => {
      instances.update(id, settings);
      declareTags(instances, id, tags);
    });
    if (resource.checkpoint.restart) await ec2.instances.command(id, 'start', (line) => resource.progress(line));
    return attributesOf(ec2, region.name, id);
  },

  async delete({ physicalId }, { ec2 }) {
    if (ec2.instances.find(physicalId)) await ec2.instances.command(physicalId, 'terminate');
  },

  // An elastic address changes PublicIp after the instance is complete.
  read(physicalId, { ec2 }) {
    const stored = ec2.instances.find(physicalId);
    return stored?.state === 'running' ? attributesOf(ec2, stored.region, physicalId) : undefined;
  },

  replaces: (property, previous, next) =>
    property === 'BlockDeviceMappings' && disksOf(previous.BlockDeviceMappings) !== disksOf(next.BlockDeviceMappings),

  acceptsSignals: true,
};

/** Turns the properties into a request to launch, with a notice for each that is ignored. */
function readRequest(resource: Resource<Properties>): LaunchRequest {
  const { AvailabilityZone, IamInstanceProfile, LaunchTemplate, NetworkInterfaces, Tags, ...rest } =
    resource.properties;
  const data: LaunchData = {
    ...rest,
    Placement: AvailabilityZone ? { AvailabilityZone } : undefined,
    IamInstanceProfile: IamInstanceProfile ? { Name: IamInstanceProfile } : undefined,
    NetworkInterfaces: NetworkInterfaces?.map(({ DeviceIndex, GroupSet, ...others }) => ({
      ...others,
      DeviceIndex: Number(DeviceIndex),
      Groups: GroupSet,
    })),
  };
  requireVersionNumber(LaunchTemplate, 'LaunchTemplate');
  noteIgnoredLaunchData(resource, data, ['Properties']);
  if (data.SecurityGroups?.some((name) => name.startsWith('sg-'))) {
    lenient(
      resource,
      'group-id-as-name',
      'SecurityGroups',
      'AWS documents SecurityGroups as taking names. Put ids in SecurityGroupIds.',
    );
  }
  return {
    token: resource.token,
    data,
    launchTemplate: LaunchTemplate,
    tags: tagsOf(resource, Tags),
    volumeTags: rest.PropagateTagsToVolumeOnCreation ? tagsOf(resource, Tags) : undefined,
    stackId: resource.stack.id,
    logicalId: resource.logicalId,
    bootstrapHint: JSON.stringify(resource.metadata),
    metadataOf: (other) => resource.metadataOf(other),
    ...guestRequestOf(resource, Boolean(rest.Volumes?.length)),
  };
}

function attachVolumes(region: Region, resource: Resource<Properties>, id: string): void {
  for (const [index, declared] of (resource.properties.Volumes ?? []).entries()) {
    try {
      if (!isAttached(region, id, declared)) attachDeclared(region, resource, id, declared, 'Volumes');
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      throw new ApiError(error.code, error.message, { explanation: error.explanation, member: ['Volumes', index] });
    }
  }
}

function updateVolumes(region: Region, resource: ExistingResource<Properties>, previous: Properties): void {
  const { physicalId: id, properties } = resource;
  if (!isDeepStrictEqual(properties.Volumes, previous.Volumes)) {
    const isKept = (old: Attached): boolean =>
      properties.Volumes?.some((each) => isDeepStrictEqual(each, old)) ?? false;
    for (const old of previous.Volumes ?? []) if (!isKept(old)) detachDeclared(region, id, old);
    attachVolumes(region, resource, id);
  }
  if (isDeepStrictEqual(properties.BlockDeviceMappings, previous.BlockDeviceMappings)) return;
  for (const { DeviceName = '', Ebs } of properties.BlockDeviceMappings ?? []) {
    if (Ebs && attachedAt(region, id, DeviceName))
      setDeleteOnTermination(region, id, DeviceName, Ebs.DeleteOnTermination ?? true);
  }
}

/** DeleteOnTermination is the one part of a mapping that changes in place. */
function disksOf(mappings: Properties['BlockDeviceMappings'] = []): string {
  return JSON.stringify(mappings, (key, value: unknown) => (key === 'DeleteOnTermination' ? undefined : value));
}

function attributesOf(ec2: Ec2, regionName: string, id: string): Attributes {
  const region = ec2.region(regionName);
  const stored = region.instances.get(id);
  const { Code, Name } = stateOf(stored);
  return {
    InstanceId: id,
    AvailabilityZone: stored.zone,
    VpcId: stored.vpcId,
    PrivateIp: stored.privateAddress,
    PrivateDnsName: privateDnsNameOf(stored),
    PublicDnsName: publicDnsNameOf(region, stored),
    ...(stored.publicAddress && { PublicIp: stored.publicAddress }),
    State: { Code: String(Code), Name },
  };
}
