import { ApiError } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { parseJsonObject } from '../../lib/json-text.ts';
import { urlSuffixOf } from '../../lib/regions.ts';
import { statementsOf } from '../iam/policy/statements.ts';
import { required } from './errors.ts';
import { derivedId, newId } from './ids.ts';
import type { VpcEndpoint } from './model.ts';
import type { Region } from './region.ts';
import { choosePrivateAddress } from './subnets.ts';
import { hasDnsNames } from './vpcs.ts';

const GATEWAY_SERVICES = ['s3', 's3express', 'dynamodb'];
const HOSTED_ZONE_ID = 'Z00000000000VPCE';

/** The type of endpoint through which a firewall or a gateway load balancer is sent traffic. */
export const INSPECTION_TYPE = 'GatewayLoadBalancer';

export interface EndpointRequest {
  VpcId: string;
  ServiceName?: string;
  VpcEndpointType?: string;
  PrivateDnsEnabled?: boolean;
  RouteTableIds?: string[];
  SubnetIds?: string[];
  SecurityGroupIds?: string[];
  PolicyDocument?: JsonObject | string;
}

/** Creates an endpoint or, given an id, replaces its settings. */
export function putEndpoint(region: Region, request: EndpointRequest, id = newId('vpce')): VpcEndpoint {
  const vpc = region.vpcs.get(request.VpcId);
  const { VpcEndpointType: type = 'Gateway', PrivateDnsEnabled: privateDns = false } = request;
  const { RouteTableIds: routeTableIds = [], SubnetIds: subnetIds = [], SecurityGroupIds: groupIds = [] } = request;
  const service = type === 'Gateway' || type === 'Interface' ? serviceOf(region, request) : '';
  if (type === 'Gateway' && !GATEWAY_SERVICES.includes(service)) {
    throw refusal('Endpoint type (Gateway) does not match available service types ([Interface]).');
  }
  if (privateDns && !hasDnsNames(vpc)) {
    throw refusal(
      `Enabling private DNS requires both enableDnsSupport and enableDnsHostnames VPC attributes set to true for ${vpc.id}`,
    );
  }
  const inOtherVpc = [
    ...routeTableIds.map((each) => region.routeTables.get(each)),
    ...subnetIds.map((each) => region.subnets.get(each)),
    ...groupIds.map((each) => region.groups.get(each)),
  ].find((part) => part.vpcId !== vpc.id);
  if (inOtherVpc) throw refusal(`${inOtherVpc.id} does not belong to ${vpc.id}`);
  const securityGroupIds = type === 'Interface' && groupIds.length === 0 ? [vpc.defaultGroupId] : groupIds;
  checkPlaces(region, type, request);
  checkConflicts(region, { id, vpcId: vpc.id, service, type, privateDns, routeTableIds });
  const interfaces = subnetIds.map(
    (subnetId) =>
      region.endpoints.find(id)?.interfaces.find((each) => each.subnetId === subnetId) ?? {
        subnetId,
        privateAddress: choosePrivateAddress(region, region.subnets.get(subnetId), undefined),
      },
  );
  const policy = policyOf(request);
  const settings = { service, type, privateDns, routeTableIds, interfaces, securityGroupIds, policy };
  return region.endpoints.put({
    tags: [],
    createdAt: Date.now(),
    ...region.endpoints.find(id),
    id,
    vpcId: vpc.id,
    ...settings,
  });
}

/** Returns the subnet from which traffic goes on once it has been inspected, if the id is that of such an endpoint. */
export function inspectionSubnetOf(region: Region, endpointId: string): string | undefined {
  const endpoint = region.endpoints.find(endpointId);
  return endpoint?.type === INSPECTION_TYPE ? endpoint.interfaces[0]?.subnetId : undefined;
}

export function endpointInterfaceId(endpointId: string, subnetId: string): string {
  return derivedId('eni', `${endpointId} ${subnetId}`);
}

/** Lists an interface endpoint's names in AWS's order: for the region, for each zone, and the service's own. */
export function dnsEntriesOf(region: Region, endpoint: VpcEndpoint): { HostedZoneId: string; DnsName: string }[] {
  const { id, type, service, interfaces, privateDns } = endpoint;
  if (type !== 'Interface') return [];
  const suffix = urlSuffixOf(region.name);
  const labels = [id, ...interfaces.map(({ subnetId }) => `${id}-${region.subnets.get(subnetId).zone}`)];
  return [
    ...labels.map((label) => `${label}.${service}.${region.name}.vpce.${suffix}`),
    ...(privateDns ? [`${service}.${region.name}.${suffix}`] : []),
  ].map((DnsName) => ({ HostedZoneId: HOSTED_ZONE_ID, DnsName }));
}

function checkPlaces(region: Region, type: string, { SubnetIds = [], RouteTableIds = [] }: EndpointRequest): void {
  if (type === 'Gateway' && SubnetIds.length > 0) {
    throw refusal('Subnet IDs are only supported for Interface and GatewayLoadBalancer type VPC Endpoints.');
  }
  if (type !== 'Gateway' && RouteTableIds.length > 0) {
    throw refusal('Route table IDs are only supported for Gateway type VPC Endpoint.');
  }
  if (new Set(SubnetIds.map((id) => region.subnets.get(id).zone)).size < SubnetIds.length) {
    throw new ApiError('DuplicateSubnetsInSameZone', 'Found another VPC endpoint subnet in the availability zone.');
  }
}

/**
 * Refuses an endpoint that conflicts with another. A route table has one route for a service, and a VPC has one DNS
 * answer for its name.
 */
function checkConflicts(region: Region, own: Omit<VpcEndpoint, 'tags' | 'interfaces' | 'securityGroupIds'>): void {
  for (const conflicting of region.endpoints.inVpc(own.vpcId)) {
    if (conflicting.id === own.id || conflicting.service !== own.service) continue;
    const shared = conflicting.routeTableIds.find((id) => own.routeTableIds.includes(id));
    if (shared) {
      throw new ApiError(
        'RouteAlreadyExists',
        `route table ${shared} already has a route for the service ${own.service}`,
      );
    }
    if (conflicting.privateDns && own.privateDns) {
      throw refusal(
        `private-dns-enabled cannot be set because there is already a conflicting DNS domain for ${own.service}.${region.name}.amazonaws.com in the VPC ${own.vpcId}`,
      );
    }
  }
}

function policyOf({ PolicyDocument }: EndpointRequest): JsonObject | undefined {
  if (PolicyDocument === undefined) return undefined;
  const policy = typeof PolicyDocument === 'string' ? parseJsonObject(PolicyDocument) : PolicyDocument;
  const statements = statementsOf(policy ?? {});
  if (statements.length > 0 && statements.every((each) => each.Principal ?? each.NotPrincipal)) return policy;
  throw new ApiError('InvalidPolicyDocument', 'Please provide a valid VPC Endpoint policy', {
    explanation: 'It is a JSON policy, each statement of which has a Principal.',
  });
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
