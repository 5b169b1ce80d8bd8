import { factsOf, type System } from '../../schemas/systems.ts';
import { invalidParameter } from './errors.ts';
import { checkInstanceType } from './instance-types.ts';
import { checkUserData, type LaunchData, primaryInterface } from './launch-data.ts';
import type { Instance, InstanceSettings, MetadataOptions } from './model.ts';
import { baseImageOf } from './own-images.ts';
import { securityGroupsFor } from './placement.ts';
import { publicImageSystem } from './public-images.ts';
import type { Region } from './region.ts';

/** Checks the part of launch data that can also change later, and fills in EC2's defaults. */
export function settingsFrom(
  region: Region,
  { subnetId, ...image }: Pick<Instance, 'imageId' | 'baseImageId' | 'subnetId'>,
  data: LaunchData,
): InstanceSettings {
  const system = publicImageSystem(baseImageOf(image));
  const { InstanceType: type = 'm1.small', InstanceInitiatedShutdownBehavior: shutdown = 'stop' } = data;
  const ownInterface = region.interfaces.find(primaryInterface(data)?.NetworkInterfaceId ?? '');
  checkInstanceType(type, system?.architecture);
  return {
    type,
    userData: checkUserData(data.UserData, 'InvalidParameterValue'),
    instanceProfileArn: profileArn(region, data.IamInstanceProfile ?? {}),
    securityGroupIds: securityGroupsFor(region, subnetId, data),
    metadataOptions: metadataOptions(data.MetadataOptions ?? {}, system),
    protectedFromTermination: data.DisableApiTermination ?? false,
    shutdownBehavior: checkShutdownBehavior(shutdown),
    sourceDestCheck: data.SourceDestCheck ?? ownInterface?.sourceDestCheck ?? true,
  };
}

export function checkShutdownBehavior(behavior: string): InstanceSettings['shutdownBehavior'] {
  return oneOf('instanceInitiatedShutdownBehavior', behavior, ['stop', 'terminate']);
}

function profileArn(region: Region, { Arn, Name }: { Arn?: string; Name?: string }): string | undefined {
  const written = Arn || Name;
  if (!written) return undefined;
  const profile = written.startsWith('arn:') === Boolean(Arn) ? region.account.findInstanceProfile(written) : undefined;
  if (profile) return profile.arn;
  const field = Arn ? 'ARN' : 'name';
  throw invalidParameter(`iamInstanceProfile.${field.toLowerCase()}`, written, `Invalid IAM Instance Profile ${field}`);
}

function metadataOptions(
  options: NonNullable<LaunchData['MetadataOptions']>,
  system: System | undefined,
): MetadataOptions {
  const modern = factsOf(system).requiresTokens;
  const { HttpEndpoint = 'enabled', InstanceMetadataTags = 'disabled' } = options;
  const { HttpTokens = modern ? 'required' : 'optional', HttpPutResponseHopLimit = modern ? 2 : 1 } = options;
  return {
    enabled: oneOf('HttpEndpoint', HttpEndpoint, ['enabled', 'disabled']) === 'enabled',
    tokensRequired: oneOf('HttpTokens', HttpTokens, ['optional', 'required']) === 'required',
    servesTags: oneOf('InstanceMetadataTags', InstanceMetadataTags, ['enabled', 'disabled']) === 'enabled',
    hopLimit: HttpPutResponseHopLimit,
  };
}

function oneOf<const T extends string>(parameter: string, value: string, allowed: T[]): T {
  const found = allowed.find((each) => each === value);
  if (found) return found;
  throw invalidParameter(parameter, value, `Valid values are ${allowed.join(' and ')}.`);
}
