import { availabilityZonesOf } from '../../protocol/regions.ts';
import { EVERYWHERE } from './cidr.ts';
import { attachGateway, createGateway } from './gateways.ts';
import type { Region } from './region.ts';
import { createRoute } from './routes.ts';
import { createSubnet } from './subnets.ts';
import { createVpc } from './vpcs.ts';

/** The network that a new AWS account finds in every region. */
export function createDefaultVpc(region: Region): void {
  const { id: vpcId, mainRouteTableId } = createVpc(region, '172.31.0.0/16');
  region.vpcs.update(vpcId, { isDefault: true, dnsHostnames: true });
  availabilityZonesOf(region.name).forEach((zone, index) => {
    const subnet = createSubnet(region, { vpcId, zone, cidr: `172.31.${index * 16}.0/20` });
    region.subnets.update(subnet.id, { isDefault: true, mapsPublicAddress: true });
  });
  const gateway = createGateway(region);
  attachGateway(region, gateway.id, vpcId);
  createRoute(region, mainRouteTableId, { DestinationCidrBlock: EVERYWHERE, GatewayId: gateway.id });
}
