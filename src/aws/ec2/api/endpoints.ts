import type * as Sdk from '@aws-sdk/client-ec2';
import {
  CreateVpcEndpoint$,
  DeleteVpcEndpoints$,
  DescribeManagedPrefixLists$,
  DescribePrefixLists$,
  DescribeVpcEndpointServiceConfigurations$,
  DescribeVpcEndpoints$,
} from '@aws-sdk/client-ec2';
import { GATEWAY_ADDRESSES } from '../../../lib/addresses.ts';
import { arn } from '../../../lib/regions.ts';
import { CLOUDFRONT_IPV6_LIST, CLOUDFRONT_LIST, CLOUDFRONT_LIST_IDS } from '../cloudfront-lists.ts';
import { dnsEntriesOf, endpointInterfaceId, putEndpoint } from '../endpoints.ts';
import { derivedId } from '../ids.ts';
import type { EndpointService, VpcEndpoint } from '../model.ts';
import type { Region } from '../region.ts';
import { createTagged, ec2Action, groupIdentifiers } from './actions.ts';
import { byIds, select } from './filters.ts';

/** EC2 reports this state in lower case, though the SDK's list of states has a capital. */
const AVAILABLE = 'available' as Sdk.State;
const FULL_ACCESS = { Statement: [{ Action: '*', Effect: 'Allow', Principal: '*', Resource: '*' }] };

/** The prefix lists that AWS manages in every region. A name that does not start with `com.` is the region's own. */
const MANAGED_LISTS = [
  CLOUDFRONT_LIST,
  CLOUDFRONT_IPV6_LIST,
  'com.amazonaws.global.groundstation',
  'dynamodb',
  'ec2-instance-connect',
  'ipv6.ec2-instance-connect',
  'ipv6.route53-healthchecks',
  'ipv6.vpc-lattice',
  'route53-healthchecks',
  's3',
  's3express',
  'vpc-lattice',
];

export function prefixListOf(region: Region, service: string): string {
  const known = CLOUDFRONT_LIST_IDS.get(region.name)?.[[CLOUDFRONT_LIST, CLOUDFRONT_IPV6_LIST].indexOf(service)];
  return known ?? derivedId('pl', serviceNameOf(region, service));
}

function serviceNameOf(region: Region, service: string): string {
  return /^(aws|com)\./.test(service) ? service : `com.amazonaws.${region.name}.${service}`;
}

function describeEndpoint(region: Region, endpoint: VpcEndpoint): Sdk.VpcEndpoint {
  const { id, interfaces, policy = FULL_ACCESS, createdAt } = endpoint;
  return {
    VpcEndpointId: id,
    VpcEndpointType: endpoint.type as Sdk.VpcEndpointType,
    VpcId: endpoint.vpcId,
    ServiceName: serviceNameOf(region, endpoint.service),
    State: AVAILABLE,
    PolicyDocument: JSON.stringify(policy),
    CreationTimestamp: createdAt === undefined ? undefined : new Date(createdAt),
    DnsEntries: dnsEntriesOf(region, endpoint),
    PrivateDnsEnabled: endpoint.privateDns,
    RouteTableIds: endpoint.routeTableIds,
    SubnetIds: interfaces.map(({ subnetId }) => subnetId),
    NetworkInterfaceIds: interfaces.map(({ subnetId }) => endpointInterfaceId(id, subnetId)),
    Groups: groupIdentifiers(region, endpoint.securityGroupIds),
    OwnerId: region.account.id,
    Tags: endpoint.tags,
  };
}

function describeService(region: Region, service: EndpointService): Sdk.ServiceConfiguration {
  const { id, gatewayBalancerArns, networkBalancerArns } = service;
  return {
    ServiceId: id,
    ServiceName: endpointServiceName(region, service),
    ServiceState: 'Available',
    AcceptanceRequired: service.acceptanceRequired,
    ManagesVpcEndpoints: false,
    Tags: service.tags,
    ...(gatewayBalancerArns.length > 0
      ? { ServiceType: [{ ServiceType: 'GatewayLoadBalancer' }], GatewayLoadBalancerArns: gatewayBalancerArns }
      : { ServiceType: [{ ServiceType: 'Interface' }], NetworkLoadBalancerArns: networkBalancerArns }),
  };
}

function endpointServiceName(region: Region, { id }: EndpointService): string {
  return `com.amazonaws.vpce.${region.name}.${id}`;
}

export const endpointActions = [
  ec2Action<Sdk.CreateVpcEndpointRequest, Sdk.CreateVpcEndpointResult>(CreateVpcEndpoint$, (input, region) => {
    // The API turns private DNS on unless told not to, where a template leaves it off.
    const { VpcId = '', PrivateDnsEnabled = input.VpcEndpointType === 'Interface' } = input;
    const endpoint = createTagged(region.endpoints, input, () =>
      putEndpoint(region, { ...input, VpcId, PrivateDnsEnabled }),
    );
    return { VpcEndpoint: describeEndpoint(region, endpoint) };
  }),

  ec2Action<Sdk.DeleteVpcEndpointsRequest, Sdk.DeleteVpcEndpointsResult>(
    DeleteVpcEndpoints$,
    ({ VpcEndpointIds = [] }, region) => {
      const absent = VpcEndpointIds.filter((id) => !region.endpoints.find(id));
      for (const id of VpcEndpointIds) region.endpoints.delete(id);
      const Unsuccessful = absent.map((ResourceId) => ({
        ResourceId,
        Error: { Code: 'InvalidVpcEndpoint.NotFound', Message: `The Vpc Endpoint Id '${ResourceId}' does not exist` },
      }));
      return { Unsuccessful };
    },
  ),

  ec2Action<Sdk.DescribeVpcEndpointsRequest, Sdk.DescribeVpcEndpointsResult>(DescribeVpcEndpoints$, (input, region) => {
    const { page, NextToken } = select(byIds(region.endpoints, input.VpcEndpointIds), input, {
      'service-name': (endpoint) => serviceNameOf(region, endpoint.service),
      'vpc-endpoint-id': (endpoint) => endpoint.id,
      'vpc-endpoint-state': () => AVAILABLE,
      'vpc-endpoint-type': (endpoint) => endpoint.type,
      'vpc-id': (endpoint) => endpoint.vpcId,
    });
    return { VpcEndpoints: page.map((endpoint) => describeEndpoint(region, endpoint)), NextToken };
  }),

  ec2Action<Sdk.DescribeVpcEndpointServiceConfigurationsRequest, Sdk.DescribeVpcEndpointServiceConfigurationsResult>(
    DescribeVpcEndpointServiceConfigurations$,
    (input, region) => {
      const { page, NextToken } = select(byIds(region.endpointServices, input.ServiceIds), input, {
        'service-id': (service) => service.id,
        'service-name': (service) => endpointServiceName(region, service),
        'service-state': () => 'Available',
      });
      return { ServiceConfigurations: page.map((service) => describeService(region, service)), NextToken };
    },
  ),

  ec2Action<Sdk.DescribePrefixListsRequest, Sdk.DescribePrefixListsResult>(DescribePrefixLists$, (input, region) => {
    const lists = [...GATEWAY_ADDRESSES]
      .map(([service, address]) => ({
        PrefixListId: prefixListOf(region, service),
        PrefixListName: serviceNameOf(region, service),
        Cidrs: [`${address}/32`],
      }))
      .filter(({ PrefixListId }) => input.PrefixListIds?.includes(PrefixListId) ?? true);
    const { page, NextToken } = select(lists, input, {
      'prefix-list-id': (list) => list.PrefixListId,
      'prefix-list-name': (list) => list.PrefixListName,
    });
    return { PrefixLists: page, NextToken };
  }),

  ec2Action<Sdk.DescribeManagedPrefixListsRequest, Sdk.DescribeManagedPrefixListsResult>(
    DescribeManagedPrefixLists$,
    (input, region) => {
      const lists = MANAGED_LISTS.map((service): Sdk.ManagedPrefixList => {
        const id = prefixListOf(region, service);
        return {
          PrefixListId: id,
          PrefixListName: serviceNameOf(region, service),
          PrefixListArn: arn({ service: 'ec2', region: region.name, account: 'aws', resource: `prefix-list/${id}` }),
          AddressFamily: service.includes('ipv6.') ? 'IPv6' : 'IPv4',
          State: 'create-complete',
          OwnerId: 'AWS',
          Tags: [],
        };
      }).filter(({ PrefixListId = '' }) => input.PrefixListIds?.includes(PrefixListId) ?? true);
      const { page, NextToken } = select(lists, input, {
        'owner-id': (list) => list.OwnerId,
        'prefix-list-id': (list) => list.PrefixListId,
        'prefix-list-name': (list) => list.PrefixListName,
      });
      return { PrefixLists: page, NextToken };
    },
  ),
];
