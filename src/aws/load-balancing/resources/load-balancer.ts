import { ignored, NO_IPV6 } from '../../common/resources/notices.ts';
import type { Tagged } from '../../common/resources/tags.ts';
import { type BalancerRequest, createBalancer, deleteBalancer, HOSTED_ZONE_ID, updateBalancer } from '../balancers.ts';
import type { Balancer } from '../model.ts';
import { resourceOf } from '../region.ts';
import { balancingHandler, INTERNET_ROUTE_TYPES, nameFor } from './lifecycle.ts';
import { NO_LOGS } from './notices.ts';

interface Properties extends BalancerRequest, Tagged {
  Name?: string;
  IpAddressType?: string;
}

export const loadBalancer = balancingHandler<Properties, Balancer>({
  after: INTERNET_ROUTE_TYPES,
  nameProperty: 'Name',
  table: (region) => region.balancers,

  put: (region, resource, id) =>
    id
      ? updateBalancer(region, id, resource.properties)
      : createBalancer(region, nameFor(resource, resource.properties.Name), resource.properties),

  describe(region, { id, kind, name, dnsName, attributes }, resource) {
    if (kind === 'gateway') {
      const message = 'A gateway load balancer is only recorded: it carries no traffic, and checks no target.';
      resource.notice({ kind: 'recorded', message, path: ['Properties', 'Type'] });
    }
    if (resource.properties.IpAddressType?.startsWith('dualstack')) ignored(resource, 'IpAddressType', NO_IPV6);
    for (const [key, value] of Object.entries(attributes)) {
      if (!key.endsWith('logs.s3.enabled') || value !== 'true') continue;
      const message = `${key} is ignored: ${NO_LOGS}.`;
      resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'LoadBalancerAttributes'] });
    }
    return {
      LoadBalancerArn: id,
      LoadBalancerName: name,
      LoadBalancerFullName: resourceOf(id).replace('loadbalancer/', ''),
      DNSName: dnsName,
      CanonicalHostedZoneID: HOSTED_ZONE_ID,
      SecurityGroups: region.groupIdsOf(id),
    };
  },

  remove: deleteBalancer,
});
