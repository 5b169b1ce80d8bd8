import { ApiError } from '../../protocol/api-error.ts';
import { contains } from './cidr.ts';
import { required } from './errors.ts';
import { newId } from './ids.ts';
import type { Instance, Rule, VpcEndpoint } from './model.ts';
import type { Region } from './region.ts';
import { routeTableOf } from './route-tables.ts';

const GATEWAY_SERVICES = ['s3', 's3express', 'dynamodb'];

export interface EndpointRequest {
  VpcId: string;
  ServiceName?: string;
  VpcEndpointType?: string;
  PrivateDnsEnabled?: boolean;
  RouteTableIds?: string[];
  SubnetIds?: string[];
  SecurityGroupIds?: string[];
}

/** Creates an endpoint or, given an id, sets it anew. */
export function putEndpoint(region: Region, request: EndpointRequest, id = newId('vpce')): VpcEndpoint {
  const vpc = region.vpcs.get(request.VpcId);
  const { VpcEndpointType: type = 'Gateway', PrivateDnsEnabled: privateDns = false } = request;
  const { RouteTableIds: routeTableIds = [], SubnetIds: subnetIds = [], SecurityGroupIds: groupIds = [] } = request;
  const service = type === 'Gateway' || type === 'Interface' ? serviceOf(region, request) : '';
  if (type === 'Gateway' && !GATEWAY_SERVICES.includes(service)) {
    throw refusal('Endpoint type (Gateway) does not match available service types ([Interface]).');
  }
  if (privateDns && !(vpc.dnsSupport && vpc.dnsHostnames)) {
    throw refusal(
      `Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for ${vpc.id}`,
    );
  }
  const stranger = [
    ...routeTableIds.map((each) => region.routeTables.get(each)),
    ...subnetIds.map((each) => region.subnets.get(each)),
    ...groupIds.map((each) => region.groups.get(each)),
  ].find((part) => part.vpcId !== vpc.id);
  if (stranger) throw refusal(`${stranger.id} does not belong to ${vpc.id}`);
  const securityGroupIds = type === 'Interface' && groupIds.length === 0 ? [vpc.defaultGroupId] : groupIds;
  const settings = { service, type, privateDns, routeTableIds, subnetIds, securityGroupIds };
  return region.endpoints.put({ tags: [], ...region.endpoints.find(id), id, vpcId: vpc.id, ...settings });
}

/** The services that the instance reaches, under their usual host names, through an endpoint. */
export function endpointServicesOf(region: Region, instance: Instance): string[] {
  const serves = (endpoint: VpcEndpoint): boolean => {
    if (endpoint.type === 'Gateway') return endpoint.routeTableIds.includes(routeTableOf(region, instance.subnetId).id);
    const rules = endpoint.securityGroupIds.flatMap((id) => region.groups.get(id).rules);
    return endpoint.privateDns && endpoint.subnetIds.length > 0 && rules.some((rule) => admitsHttps(rule, instance));
  };
  const endpoints = region.endpoints.inVpc(instance.vpcId).filter(serves);
  return [...new Set(endpoints.map(({ service }) => service))];
}

function admitsHttps({ direction, protocol, fromPort, toPort, peer }: Rule, instance: Instance): boolean {
  const coversPort = protocol === '-1' || (protocol === 'tcp' && fromPort <= 443 && toPort >= 443);
  if (direction !== 'ingress' || !coversPort) return false;
  if (peer.kind === 'ipv4') return contains(peer.value, instance.privateAddress);
  return instance.securityGroupIds.includes(peer.value);
}

function serviceOf(region: Region, request: EndpointRequest): string {
  const name = required('ServiceName', request.ServiceName);
  const prefix = `com.amazonaws.${region.name}.`;
  const bare = name.replace(/^cn\./, '');
  if (bare.startsWith(prefix)) return bare.slice(prefix.length);
  // Global services, private ones and a few others are named without the region in that place.
  if (/^(aws\.|com\.amazonaws\.(?![a-z]{2}-[a-z-]+-\d\.))/.test(bare)) return bare;
  throw new ApiError('InvalidServiceName', `The Vpc Endpoint Service '${name}' does not exist`);
}

function refusal(message: string): ApiError {
  return new ApiError('InvalidParameter', message);
}
