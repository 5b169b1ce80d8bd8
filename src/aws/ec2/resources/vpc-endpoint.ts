import type { Tagged } from '../../common/resources/tags.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import { dnsEntriesOf, type EndpointRequest, endpointInterfaceId, putEndpoint } from '../endpoints.ts';
import { declareTags } from '../tags.ts';
import { ec2Handler } from './lifecycle.ts';

export const vpcEndpoint = ec2Handler<EndpointRequest & Tagged>({
  make: (region, { properties }) => putEndpoint(region, properties).id,

  configure(region, id, resource) {
    const { properties } = resource;
    const endpoint = putEndpoint(region, properties, id);
    declareTags(region.endpoints, id, tagsOf(resource, properties.Tags));
    return {
      Id: id,
      CreationTimestamp: new Date(endpoint.createdAt ?? resource.startedAt).toISOString(),
      DnsEntries: dnsEntriesOf(region, endpoint).map(({ HostedZoneId, DnsName }) => `${HostedZoneId}:${DnsName}`),
      NetworkInterfaceIds: endpoint.interfaces.map(({ subnetId }) => endpointInterfaceId(id, subnetId)),
    };
  },

  remove: (region, id) => region.endpoints.delete(id),
});
