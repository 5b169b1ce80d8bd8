import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import { arn, urlSuffixOf } from '../../lib/regions.ts';
import type { MountTargetPlan } from '../../protocol/router/mount-plan.ts';
import type { NetworkPlan } from '../../protocol/router/network-plan.ts';
import type { Collection } from '../../store/collection.ts';
import type { ServiceContext } from '../common/context.ts';
import { DiscardedVolumes } from '../common/discarded-volumes.ts';
import type { Ec2 } from '../ec2/ec2.ts';
import { newId } from '../ec2/ids.ts';
import { createInterface, deleteInterface } from '../ec2/network-interfaces.ts';
import type { Region } from '../ec2/region.ts';
import { hasDnsNames } from '../ec2/vpcs.ts';
import type { AccessPoint, FileSystem, MountTarget } from './model.ts';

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
  readonly discarded: DiscardedVolumes;
  /** What is known of each file system's volume. One that has never had a volume has no entry. */
  private readonly volumes: Collection<'made' | 'lost'>;

  constructor(
    private readonly context: ServiceContext,
    private readonly ec2: Ec2,
  ) {
    this.fileSystems = context.store.collection('efs.file-system');
    this.mountTargets = context.store.collection('efs.mount-target');
    this.accessPoints = context.store.collection('efs.access-point');
    this.discarded = new DiscardedVolumes(context, 'efs', ec2.dependencies.compute?.storage);
    this.volumes = context.store.collection('efs.volume');
    ec2.extendPlans((plan) => this.withMountTargets(plan));
    ec2.afterPlans(async ({ mountTargets = [] }) =>
      this.checkVolumes(mountTargets.map(({ fileSystemId }) => fileSystemId)),
    );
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
    for (const point of this.accessPoints.list(region)) {
      if (point.fileSystemId === id) this.accessPoints.delete(region, point.id);
    }
    this.fileSystems.delete(region, id);
    this.volumes.delete('', id);
    this.discarded.add(id);
    await this.discarded.remove([id]);
  }

  /** Whether a file system's data is gone, as `checkVolumes` last found. */
  isLost(id: string): boolean {
    return this.volumes.get('', id) === 'lost';
  }

  /** Checks every volume, and only logs a failure, because the container runtime may be down. */
  async checkAllVolumes(): Promise<void> {
    await this.checkVolumes(this.fileSystems.all().map(({ id }) => id)).catch((error) =>
      this.context.log(`The volumes of file systems were not checked: ${messageOf(error)}`),
    );
  }

  /** Records which file systems have a volume, and which have had one that is gone. */
  private async checkVolumes(ids: string[]): Promise<void> {
    const storage = this.ec2.dependencies.compute?.storage;
    if (!storage) return;
    for (const id of new Set(ids)) {
      const known = this.volumes.get('', id);
      const found = (await storage.has(id)) ? 'made' : known && 'lost';
      const stillExists = (): boolean => this.fileSystems.all().some((each) => each.id === id);
      if (found && found !== known && stillExists()) this.volumes.put('', id, found);
    }
  }

  getMountTarget(region: string, id: string): MountTarget {
    const target = this.mountTargets.get(region, id);
    if (target) return target;
    throw new ApiError('MountTargetNotFound', `Mount target '${id}' does not exist.`, { status: 404 });
  }

  getAccessPoint(region: string, idOrArn: string): AccessPoint {
    const point = this.accessPoints.get(region, idOrArn.replace(/^arn:.*:access-point\//, ''));
    if (point) return point;
    throw new ApiError('AccessPointNotFound', `Access point '${idOrArn}' does not exist.`, { status: 404 });
  }

  deleteAccessPoint(region: string, id: string): Promise<void> {
    this.accessPoints.delete(region, id);
    return this.ec2.refreshNetworks();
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

  /** Sets a mount target's security groups, and gives its address. */
  setGroups(region: Region, id: string, groupIds: string[]): string {
    const { vpcId, interfaceId } = this.getMountTarget(region.name, id);
    checkGroups(region, vpcId, groupIds);
    const securityGroupIds = groupIds.length > 0 ? [...new Set(groupIds)] : [region.vpcs.get(vpcId).defaultGroupId];
    return region.interfaces.update(interfaceId, { securityGroupIds }).privateAddress;
  }

  deleteMountTarget(region: Region, id: string): void {
    const target = this.mountTargets.get(region.name, id);
    if (target) deleteInterface(region, target.interfaceId);
    this.mountTargets.delete(region.name, id);
  }

  targetsOf(region: string, fileSystemId: string): MountTarget[] {
    return this.mountTargets.list(region).filter((target) => target.fileSystemId === fileSystemId);
  }

  private withMountTargets(plan: NetworkPlan): NetworkPlan {
    const region = this.ec2.region(plan.region);
    const mountTargets = this.mountTargets
      .list(plan.region)
      .filter(({ vpcId }) => vpcId === plan.vpcId)
      .map((target) => ({
        ...mountTargetPlan(region, target, this.accessPoints.list(plan.region)),
        mustExist: this.volumes.get('', target.fileSystemId) !== undefined,
      }));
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

function mountTargetPlan(region: Region, target: MountTarget, accessPoints: AccessPoint[]): MountTargetPlan {
  const { id, fileSystemId, vpcId, zone } = target;
  const { privateAddress, securityGroupIds } = region.interfaces.get(target.interfaceId);
  const subnets = region.subnets.inVpc(vpcId);
  const name = `${fileSystemId}.efs.${region.name}.${urlSuffixOf(region.name)}`;
  const names = [
    { name, cidrs: subnets.filter((subnet) => subnet.zone === zone).map(({ cidr }) => cidr) },
    { name: `${zone}.${name}`, cidrs: subnets.map(({ cidr }) => cidr) },
  ];
  return {
    id,
    fileSystemId,
    addresses: [privateAddress],
    securityGroupIds,
    names: hasDnsNames(region.vpcs.get(vpcId)) ? names : [],
    accessPoints: accessPoints.filter((each) => each.fileSystemId === fileSystemId),
  };
}
