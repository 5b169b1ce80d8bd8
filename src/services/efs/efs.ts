import { ApiError } from '../../protocol/api-error.ts';
import type { NetworkPlan } from '../../protocol/network-plan.ts';
import { arn } from '../../protocol/regions.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../context.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import { newId } from '../ec2/ids.ts';
import { createInterface, deleteInterface } from '../ec2/network-interfaces.ts';
import type { Region } from '../ec2/region.ts';
import type { AccessPoint, FileSystem, MountTarget } from './model.ts';
import { mountTargetPlan } from './plan.ts';

const MAX_GROUPS = 5;

export interface MountTargetRequest {
  FileSystemId: string;
  SubnetId: string;
  SecurityGroups: string[];
  IpAddress?: string;
}

/** Shared file systems, by region and id. Call the methods that take a `Region` within `ec2.change`. */
export class Efs {
  readonly fileSystems: Collection<FileSystem>;
  readonly mountTargets: Collection<MountTarget>;
  readonly accessPoints: Collection<AccessPoint>;

  constructor(
    private readonly context: ServiceContext,
    private readonly ec2: Ec2,
  ) {
    this.fileSystems = context.store.collection('efs.file-system');
    this.mountTargets = context.store.collection('efs.mount-target');
    this.accessPoints = context.store.collection('efs.access-point');
    ec2.extendPlans((plan) => this.withMountTargets(plan));
  }

  arn(region: string, resource: string): string {
    return arn({ service: 'elasticfilesystem', region, account: this.context.accountId, resource });
  }

  get(region: string, idOrArn: string): FileSystem {
    const fileSystem = this.fileSystems.get(region, idOrArn.replace(/^arn:.*:file-system\//, ''));
    if (fileSystem) return fileSystem;
    throw new ApiError('FileSystemNotFound', `File system '${idOrArn}' does not exist.`, { status: 404 });
  }

  async delete(region: string, id: string): Promise<void> {
    if (this.targetsOf(region, id).length > 0) {
      throw new ApiError('FileSystemInUse', `File system '${id}' has mount targets created in it.`, { status: 409 });
    }
    await this.context.store.synced();
    await this.ec2.dependencies.compute?.removeFileStore(id);
    this.fileSystems.delete(region, id);
  }

  createMountTarget(region: Region, request: MountTargetRequest): MountTarget {
    const { id: fileSystemId, zone: onlyZone } = this.get(region.name, request.FileSystemId);
    const { id: subnetId, vpcId, zone } = region.subnets.get(request.SubnetId);
    const others = this.targetsOf(region.name, fileSystemId);
    if (others.some((other) => other.vpcId !== vpcId)) {
      throw conflict('requested subnet for new mount target is not in the same VPC as existing mount targets');
    }
    if (others.some((other) => other.zone === zone)) throw conflict('mount target already exists in this AZ');
    if (onlyZone && onlyZone !== zone) {
      const message = `The file system is in ${onlyZone}, and the subnet of its mount target in ${zone}.`;
      throw new ApiError('AvailabilityZonesMismatch', message);
    }
    checkGroups(region, vpcId, request.SecurityGroups);
    const interfaceId = createInterface(region, subnetId, request.IpAddress).id;
    const target = { id: newId('fsmt'), fileSystemId, vpcId, zone, interfaceId };
    this.mountTargets.put(region.name, target.id, target);
    return target;
  }

  /** Gives the target's address. */
  setGroups(region: Region, id: string, groupIds: string[]): string {
    const { vpcId, interfaceId } = this.mountTargets.get(region.name, id)!;
    checkGroups(region, vpcId, groupIds);
    const securityGroupIds = groupIds.length > 0 ? [...new Set(groupIds)] : [region.vpcs.get(vpcId).defaultGroupId];
    return region.interfaces.update(interfaceId, { securityGroupIds }).privateAddress;
  }

  deleteMountTarget(region: Region, id: string): void {
    const target = this.mountTargets.get(region.name, id);
    if (target) deleteInterface(region, target.interfaceId);
    this.mountTargets.delete(region.name, id);
  }

  private targetsOf(region: string, fileSystemId: string): MountTarget[] {
    return this.mountTargets.list(region).filter((target) => target.fileSystemId === fileSystemId);
  }

  private withMountTargets(plan: NetworkPlan): NetworkPlan {
    const region = this.ec2.region(plan.region);
    const mountTargets = this.mountTargets
      .list(plan.region)
      .filter(({ vpcId }) => vpcId === plan.vpcId)
      .map((target) => mountTargetPlan(region, target, this.accessPoints.list(plan.region)));
    return { ...plan, mountTargets };
  }
}

function conflict(message: string): ApiError {
  return new ApiError('MountTargetConflict', message, { status: 409 });
}

function checkGroups(region: Region, vpcId: string, groupIds: string[]): void {
  if (groupIds.length > MAX_GROUPS) {
    throw new ApiError('SecurityGroupLimitExceeded', `A mount target can have at most ${MAX_GROUPS} security groups.`);
  }
  const stranger = groupIds.find((id) => region.groups.find(id)?.vpcId !== vpcId);
  if (stranger === undefined) return;
  throw new ApiError('SecurityGroupNotFound', `The security group '${stranger}' does not exist in VPC '${vpcId}'.`, {
    explanation: 'SecurityGroups takes ids. Ref gives the name of a group that has no VpcId: use its GroupId.',
  });
}
