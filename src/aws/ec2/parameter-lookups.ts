import type { Json } from '../../lib/json.ts';
import { availabilityZonesOf } from '../../lib/regions.ts';
import { isImageId } from './image-choice.ts';
import type { Entity } from './model.ts';
import { isOwnImageId, registeredImages } from './own-images.ts';
import type { Region } from './region.ts';
import { isVolumeId } from './volumes.ts';
import { defaultVpc } from './vpcs.ts';

/** What exists, for parameters of the `AWS::EC2::*` types and for the rule functions that read their attributes. */
export interface ParameterLookups {
  exists: (type: string, value: string) => boolean;
  describe: (type: string, value: string, attribute: string) => Json | undefined;
  all: (type: string) => string[];
}

type Described = [value: string, attributes: [name: string, value: Json][]];

export function parameterLookups(region: Region, imageOverrides: ReadonlyMap<string, string>): ParameterLookups {
  const all = (type: string): string[] => valuesOf(region, type).map(([value]) => value);
  return {
    all,
    exists(type, value) {
      if (type === 'AWS::EC2::Image::Id') {
        const isThere = isOwnImageId(value)
          ? registeredImages(region).some(({ id }) => id === value)
          : isImageId(value);
        return isThere || imageOverrides.has(value);
      }
      // No given makes a volume, so any id may be one. Its attachment is then a leniency.
      if (type === 'AWS::EC2::Volume::Id') return isVolumeId(value);
      return all(type).includes(value);
    },
    describe: (type, value, attribute) => new Map(new Map(valuesOf(region, type)).get(value)).get(attribute),
  };
}

function valuesOf(region: Region, type: string): Described[] {
  switch (type) {
    case 'AWS::EC2::AvailabilityZone::Name':
      return availabilityZonesOf(region.name).map((zone) => [zone, []]);
    case 'AWS::EC2::KeyPair::KeyName':
      return region.keyPairs.list().map(({ name }) => [name, []]);
    case 'AWS::EC2::SecurityGroup::GroupName':
      return region.groups.inVpc(defaultVpc(region).id).map(({ name }) => [name, []]);
    case 'AWS::EC2::Instance::Id':
      return region.liveInstances().map((instance) => described(instance, {}));
    case 'AWS::EC2::SecurityGroup::Id':
      return region.groups.list().map((group) => described(group, { VpcId: group.vpcId }));
    case 'AWS::EC2::Subnet::Id':
      return region.subnets.list().map((each) => described(each, { VpcId: each.vpcId, AvailabilityZone: each.zone }));
    case 'AWS::EC2::VPC::Id':
      return region.vpcs
        .list()
        .map((vpc) =>
          described(vpc, { DefaultNetworkAcl: vpc.defaultAclId, DefaultSecurityGroup: vpc.defaultGroupId }),
        );
    default:
      return [];
  }
}

function described({ id, tags }: Entity, attributes: Record<string, string>): Described {
  return [id, [...Object.entries(attributes), ...tags.map(({ Key, Value }): [string, Json] => [`Tags.${Key}`, Value])]];
}
