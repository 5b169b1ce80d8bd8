import { ApiError, validationError } from '../../lib/api-error.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import { checkImageId } from '../ec2/image-choice.ts';
import { checkInstanceType } from '../ec2/instance-types.ts';
import { keyPairNamed } from '../ec2/key-pairs.ts';
import { checkUserData, type LaunchData } from '../ec2/launch-data.ts';
import type { Declaration } from '../ec2/model.ts';
import { resolveGroup } from '../ec2/security-groups.ts';
import { autoScalingArn, type Groups } from './groups.ts';
import { withEc2Errors } from './settings.ts';

export interface ConfigurationSettings
  extends Pick<LaunchData, 'KeyName' | 'UserData' | 'SecurityGroups' | 'BlockDeviceMappings' | 'MetadataOptions'> {
  ImageId: string;
  InstanceType: string;
  /** The profile's name or ARN. */
  IamInstanceProfile?: string;
  AssociatePublicIpAddress?: boolean;
  InstanceMonitoring?: boolean;
}

export interface LaunchConfiguration {
  name: string;
  arn: string;
  createdAt: number;
  settings: ConfigurationSettings;
  declaration: Declaration;
}

/** Stores each region's launch configurations. */
export class LaunchConfigurations {
  private readonly stored: Collection<LaunchConfiguration>;

  constructor(
    private readonly context: ServiceContext,
    private readonly ec2: Ec2,
    private readonly groups: Groups,
  ) {
    this.stored = context.store.collection('autoscaling.launch-configuration');
  }

  list(region: string): LaunchConfiguration[] {
    return this.stored.list(region);
  }

  get(region: string, name: string): LaunchConfiguration {
    const found = this.stored.get(region, name);
    if (found) return found;
    throw validationError(
      `Launch configuration name not found - A launch configuration with the name: ${name} does not exist`,
    );
  }

  create(region: string, name: string, settings: ConfigurationSettings, declaration: Declaration): void {
    if (this.stored.get(region, name)) {
      const message = `Launch Configuration by this name already exists - A launch configuration already exists with the name ${name}`;
      throw new ApiError('AlreadyExists', message);
    }
    withEc2Errors(() => this.check(region, settings));
    const arn = autoScalingArn(this.context, region, 'launchConfiguration', `launchConfigurationName/${name}`);
    this.stored.put(region, name, { name, arn, createdAt: Date.now(), settings, declaration });
  }

  delete(region: string, name: string): void {
    const user = this.groups.list(region).find(({ record }) => record.settings.LaunchConfigurationName === name);
    if (user) {
      const message = `Cannot delete launch configuration ${name} because it is attached to AutoScalingGroup ${user.record.name}`;
      throw new ApiError('ResourceInUse', message);
    }
    this.stored.delete(region, name);
  }

  /**
   * Checks that the image, key pair, groups and profile exist. Whether they go together shows only when a group
   * launches an instance.
   */
  private check(regionName: string, settings: ConfigurationSettings): void {
    const { ImageId, KeyName, IamInstanceProfile, SecurityGroups = [] } = settings;
    const region = this.ec2.region(regionName);
    if (!this.ec2.dependencies.imageOverrides.has(ImageId)) checkImageId(ImageId, this.ec2.region(regionName));
    checkInstanceType(settings.InstanceType, undefined);
    checkUserData(settings.UserData, 'ValidationError');
    if (KeyName) keyPairNamed(region, KeyName);
    for (const nameOrId of SecurityGroups) resolveGroup(region, nameOrId);
    if (IamInstanceProfile && !region.account.findInstanceProfile(IamInstanceProfile)) {
      throw validationError(`Invalid IamInstanceProfile: ${IamInstanceProfile}`);
    }
  }
}

/** Converts a launch configuration to EC2's launch data, for a subnet or, without one, for the default VPC. */
export function launchDataOf(settings: ConfigurationSettings, SubnetId: string | undefined): LaunchData {
  const { ImageId, InstanceType, KeyName, UserData, MetadataOptions, BlockDeviceMappings, AssociatePublicIpAddress } =
    settings;
  const { IamInstanceProfile: profile, SecurityGroups: Groups } = settings;
  const IamInstanceProfile = profile?.startsWith('arn:') ? { Arn: profile } : { Name: profile };
  const network =
    AssociatePublicIpAddress === undefined
      ? { SubnetId, SecurityGroupIds: Groups }
      : { NetworkInterfaces: [{ SubnetId, Groups, AssociatePublicIpAddress }] };
  return {
    ImageId,
    InstanceType,
    KeyName,
    UserData,
    MetadataOptions,
    BlockDeviceMappings,
    IamInstanceProfile,
    ...network,
  };
}
