import type * as elb from '@aws-sdk/client-elastic-load-balancing-v2';
import {
  DescribeLoadBalancerAttributes$,
  DescribeLoadBalancers$,
  ModifyLoadBalancerAttributes$,
} from '@aws-sdk/client-elastic-load-balancing-v2';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import { elasticAddressOf } from '../../ec2/elastic-addresses.ts';
import { attributesOf, withAttributes } from '../attributes.ts';
import { HOSTED_ZONE_ID } from '../balancers.ts';
import type { Balancer } from '../model.ts';
import { type BalancingRegion, isClassic } from '../region.ts';
import { attributeList, change, pageOf, regionOf } from './common.ts';

function view(region: BalancingRegion, balancer: Balancer): elb.LoadBalancer {
  const groupIds = region.groupIdsOf(balancer.id);
  return {
    LoadBalancerArn: balancer.id,
    LoadBalancerName: balancer.name,
    DNSName: balancer.dnsName,
    CanonicalHostedZoneId: HOSTED_ZONE_ID,
    CreatedTime: new Date(balancer.createdAt),
    Scheme: balancer.scheme as elb.LoadBalancerSchemeEnum,
    VpcId: balancer.vpcId,
    State: { Code: 'active' },
    Type: balancer.kind as elb.LoadBalancerTypeEnum,
    AvailabilityZones: region.nodesOf(balancer.id).map((node) => {
      const elastic = elasticAddressOf(region.ec2, node.id);
      const LoadBalancerAddresses = elastic ? [{ IpAddress: elastic.address, AllocationId: elastic.id }] : [];
      return { ZoneName: region.zoneOf(node), SubnetId: node.subnetId, LoadBalancerAddresses };
    }),
    SecurityGroups: groupIds.length > 0 ? groupIds : undefined,
    IpAddressType: 'ipv4',
  };
}

function describe(input: elb.DescribeLoadBalancersInput, call: Call): elb.DescribeLoadBalancersOutput {
  const region = regionOf(call);
  const { LoadBalancerArns = [], Names = [] } = input;
  if (LoadBalancerArns.length > 0 && Names.length > 0) {
    throw validationError('Load balancer names and load balancer ARNs cannot be specified at the same time');
  }
  const all = region.balancers.list().filter((balancer) => !isClassic(balancer));
  const missing = Names.filter((name) => !all.some((balancer) => balancer.name === name));
  if (missing.length > 0)
    throw new ApiError('LoadBalancerNotFound', `Load balancers '[${missing.join(', ')}]' not found`);
  const chosen = [
    ...LoadBalancerArns.map((id) => region.balancerV2(id)),
    ...all.filter(({ name }) => Names.includes(name)),
  ];
  const { page, NextMarker } = pageOf(chosen.length > 0 ? chosen : all, input);
  return { LoadBalancers: page.map((balancer) => view(region, balancer)), NextMarker };
}

export const balancerActions: Action[] = [
  action(DescribeLoadBalancers$, describe),
  action(DescribeLoadBalancerAttributes$, ({ LoadBalancerArn = '' }: elb.DescribeLoadBalancerAttributesInput, call) =>
    attributeList(attributesOf(regionOf(call).balancerV2(LoadBalancerArn))),
  ),
  action(
    ModifyLoadBalancerAttributes$,
    ({ LoadBalancerArn: id = '', Attributes }: elb.ModifyLoadBalancerAttributesInput, call) =>
      change(call, (region) => {
        const attributes = withAttributes(region.balancerV2(id), Attributes);
        return attributeList(attributesOf(region.balancers.update(id, { attributes })));
      }),
    { resources: ({ LoadBalancerArn = '' }) => [LoadBalancerArn] },
  ),
];
