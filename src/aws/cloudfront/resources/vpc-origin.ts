import { randomBytes } from 'node:crypto';
import type { Attributes, Resource } from '../../../engine/contract.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { arn } from '../../../lib/regions.ts';
import type { ProtocolSettings } from '../../../schemas/requests/distributions.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { VPC_ORIGINS_GROUP } from '../../ec2/cloudfront-lists.ts';
import type { SecurityGroup } from '../../ec2/model.ts';
import type { Region } from '../../ec2/region.ts';
import { createGroup } from '../../ec2/security-groups.ts';
import type { Services } from '../../services.ts';
import { holderOfArn } from '../origins.ts';

interface Properties {
  VpcOriginEndpointConfig: ProtocolSettings & { Arn: string };
}

export const vpcOrigin: Handler<Properties> = {
  create: put,
  update: put,

  async delete({ physicalId }, services) {
    const { distributions, vpcOrigins } = services.cloudFront;
    const found = vpcOrigins.get('', physicalId);
    if (!found) return;
    const origins = distributions.all().flatMap(({ config }) => config.Origins ?? []);
    if (origins.some(({ VpcOriginConfig }) => VpcOriginConfig?.VpcOriginId === physicalId)) {
      const message = 'The specified VPC origin is currently associated with one or more distributions.';
      throw new ApiError('CannotDeleteEntityWhileInUse', message, { status: 409 });
    }
    vpcOrigins.delete('', physicalId);
    await releaseGroup(services, found);
  },
};

async function put(resource: Resource<Properties>, services: Services): Promise<Attributes> {
  const { cloudFront, ec2, context } = services;
  const { VpcOriginEndpointConfig: config } = resource.properties;
  const invalid = (message: string, explanation: string): ApiError =>
    new ApiError('InvalidArgument', message, { explanation, member: ['VpcOriginEndpointConfig', 'Arn'] });
  const holder = holderOfArn(cloudFront, config.Arn);
  if (!holder)
    throw invalid('The parameter Arn is not valid.', `${config.Arn} is not the ARN of an instance or a load balancer.`);
  const { region, vpcId } = holder;
  // A template seldom makes its VPC origin depend on the gateway, since on AWS the origin takes longer to make.
  await resource.siblingsSettled(['AWS::EC2::VPCGatewayAttachment']);
  if (region.gateways.inVpc(vpcId).length === 0)
    throw invalid(
      `The VPC ${vpcId} has no internet gateway.`,
      'A VPC origin needs an internet gateway attached to its VPC, though no route to it.',
    );

  const id = resource.physicalId ?? `vo_${randomBytes(11).toString('hex')}`;
  const old = cloudFront.vpcOrigins.get('', id);
  cloudFront.vpcOrigins.put('', resource.identify(id), { ...config, id, region: region.name, vpcId });
  await ec2.change(
    region.name,
    () =>
      serviceGroup(region, vpcId) ??
      createGroup(region, { name: VPC_ORIGINS_GROUP, description: 'CloudFront VPC origins', vpcId }),
  );
  if (old) await releaseGroup(services, old);
  const now = new Date().toISOString();
  const { accountId: account } = context;
  return {
    Id: id,
    Arn: arn({ service: 'cloudfront', partitionFrom: region.name, account, resource: `vpcorigin/${id}` }),
    AccountId: account,
    Status: 'Deployed',
    CreatedTime: resource.attributes.CreatedTime ?? now,
    LastModifiedTime: now,
  };
}

function serviceGroup(region: Region, vpcId: string): SecurityGroup | undefined {
  return region.groups.inVpc(vpcId).find(({ name }) => name === VPC_ORIGINS_GROUP);
}

/** CloudFront's group goes with the VPC's last origin, and so do the rules that name it. */
function releaseGroup(
  { cloudFront, ec2 }: Services,
  { region: name, vpcId }: { region: string; vpcId: string },
): Promise<void> {
  return ec2.change(name, (region) => {
    const group = serviceGroup(region, vpcId);
    if (!group || cloudFront.vpcOrigins.all().some((each) => each.vpcId === vpcId)) return;
    for (const { id, rules } of region.groups.inVpc(vpcId))
      region.groups.update(id, { rules: rules.filter(({ peer }) => peer.value !== group.id) });
    region.groups.delete(group.id);
  });
}
