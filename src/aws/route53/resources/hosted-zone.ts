import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import type { Tag } from '../../common/tags.ts';
import { hasDnsNames } from '../../ec2/vpcs.ts';
import type { Services } from '../../services.ts';
import type { ZoneVpc } from '../model.ts';
import { NAME_SERVERS } from '../route53.ts';

interface Properties {
  Name?: string;
  HostedZoneConfig?: { Comment?: string };
  HostedZoneTags?: Tag[];
  VPCs?: ZoneVpc[];
}

async function apply(resource: Resource<Properties>, { route53, ec2 }: Services): Promise<Attributes> {
  const { Name: name = '', VPCs: vpcs = [], HostedZoneConfig, HostedZoneTags } = resource.properties;
  const tags = tagsOf(resource, HostedZoneTags);
  const id =
    resource.physicalId ?? resource.identify(route53.create({ name, vpcs, callerReference: resource.token }).id);
  route53.update(id, { vpcs, tags, comment: HostedZoneConfig?.Comment });
  for (const [index, { VPCId, VPCRegion }] of vpcs.entries()) {
    if (hasDnsNames(ec2.region(VPCRegion).vpcs.find(VPCId))) continue;
    const message = `Its names do not resolve in ${VPCId}, which needs both EnableDnsHostnames and EnableDnsSupport.`;
    resource.notice({ kind: 'note', message, path: ['Properties', 'VPCs', index] });
  }
  await route53.published();
  return { Id: id, ...(vpcs.length === 0 && { NameServers: NAME_SERVERS }) };
}

export const hostedZone: Handler<Properties> = {
  create: apply,
  update: apply,

  async delete({ physicalId }, { route53 }) {
    if (route53.find(physicalId)) route53.delete(physicalId);
    await route53.published();
  },
};
