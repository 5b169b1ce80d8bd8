import { ResourceFailure } from '../../../engine/contract.ts';
import { ignored } from '../../common/resources/notices.ts';
import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import { attachGateway, createGateway, deleteGateway, detachGateway } from '../gateways.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';

export const internetGateway = ec2Handler<Tagged>({
  make: (region) => createGateway(region).id,

  configure(region, id, resource) {
    declareTags(region.gateways, id, tagsOf(resource, resource.properties.Tags));
    return { InternetGatewayId: id };
  },

  remove: deleteGateway,
});

interface VpcGatewayAttachmentProperties {
  VpcId: string;
  InternetGatewayId?: string;
  VpnGatewayId?: string;
}

export const vpcGatewayAttachment = ec2Handler<VpcGatewayAttachmentProperties>({
  make(region, { properties: { VpcId, InternetGatewayId, VpnGatewayId } }) {
    if (!InternetGatewayId === !VpnGatewayId) {
      throw new ResourceFailure('You must specify either InternetGatewayId or VpnGatewayId, but not both.');
    }
    if (!InternetGatewayId) return `VGW|${region.vpcs.get(VpcId).id}`;
    attachGateway(region, InternetGatewayId, VpcId);
    return `IGW|${VpcId}`;
  },

  configure(region, id, resource) {
    const { VpcId, InternetGatewayId, VpnGatewayId } = resource.properties;
    if (VpnGatewayId) ignored(resource, 'VpnGatewayId', 'no traffic crosses a VPN gateway');
    const [attached] = region.gateways.inVpc(VpcId);
    if (attached?.id !== InternetGatewayId) {
      if (attached && id.startsWith('IGW|')) detachGateway(region, attached.id, VpcId);
      if (InternetGatewayId) attachGateway(region, InternetGatewayId, VpcId);
    }
    return { AttachmentType: InternetGatewayId ? 'IGW' : 'VGW' };
  },

  remove(region, _id, { VpcId, InternetGatewayId }) {
    if (InternetGatewayId) detachGateway(region, InternetGatewayId, VpcId);
  },
});
