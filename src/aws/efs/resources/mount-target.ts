import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { hasDnsNames } from '../../ec2/vpcs.ts';
import type { Services } from '../../services.ts';
import type { MountTargetRequest } from '../efs.ts';

export const mountTarget: Handler<MountTargetRequest> = {
  create: save,
  update: save,
  delete: ({ stack, physicalId }, { ec2, efs }) =>
    ec2.change(stack.region, (region) => efs.deleteMountTarget(region, physicalId)),
};

function save(resource: Resource<MountTargetRequest>, { ec2, efs }: Services): Promise<Attributes> {
  const { properties, stack } = resource;
  return ec2.change(stack.region, (region) => {
    const id = resource.physicalId ?? resource.identify(efs.createMountTarget(region, properties).id);
    const IpAddress = efs.setGroups(region, id, properties.SecurityGroups);
    const { vpcId } = region.subnets.get(properties.SubnetId);
    if (!hasDnsNames(region.vpcs.get(vpcId))) {
      const message =
        "As on AWS, the file system's name does not resolve: its VPC needs EnableDnsHostnames and EnableDnsSupport.";
      resource.notice({ kind: 'note', message, path: ['Properties', 'SubnetId'] });
    }
    // AWS documents the file system's id as this attribute.
    return { Id: properties.FileSystemId, IpAddress };
  });
}
