import { ResourceFailure } from '../../../engine/contract.ts';
import { ignored, lenient, NO_IPV6 } from '../../common/resources/notices.ts';
import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import { required } from '../errors.ts';
import { derivedId, newId } from '../ids.ts';
import { declareTags } from '../tags.ts';
import { addBlock, createVpc, deleteVpc, removeBlock } from '../vpcs.ts';
import { ec2Handler } from './lifecycle.ts';

export interface CidrProperties {
  CidrBlock?: string;
  Ipv4IpamPoolId?: string;
}

interface Properties extends CidrProperties, Tagged {
  EnableDnsSupport?: boolean;
  EnableDnsHostnames?: boolean;
  InstanceTenancy?: string;
}

export function cidrBlockOf({ CidrBlock, Ipv4IpamPoolId }: CidrProperties): string {
  if (CidrBlock || !Ipv4IpamPoolId) return required('cidrBlock', CidrBlock);
  throw new ResourceFailure('Stackyard has no IPAM pools. Give a CidrBlock.', {
    path: ['Properties', 'Ipv4IpamPoolId'],
  });
}

/** A block from the range kept for documentation. Templates divide it among subnets, and nothing uses it. */
function ipv6BlockOf(vpcId: string): string {
  return `2001:db8:1${vpcId.slice(-3)}:1${vpcId.slice(-4, -3)}00::/56`;
}

export const vpc = ec2Handler<Properties>({
  make: (region, { properties }) => createVpc(region, cidrBlockOf(properties), properties.InstanceTenancy).id,

  configure(region, id, resource) {
    const { EnableDnsSupport = true, EnableDnsHostnames = false, InstanceTenancy = 'default' } = resource.properties;
    if (!EnableDnsSupport) {
      lenient(
        resource,
        'dns-support',
        'EnableDnsSupport',
        'DNS still answers in this VPC. On AWS its instances would have no resolver.',
      );
    }
    region.vpcs.update(id, {
      dnsSupport: EnableDnsSupport,
      dnsHostnames: EnableDnsHostnames,
      tenancy: InstanceTenancy,
    });
    const { cidr, defaultGroupId, defaultAclId } = declareTags(
      region.vpcs,
      id,
      tagsOf(resource, resource.properties.Tags),
    );
    return {
      VpcId: id,
      CidrBlock: cidr,
      CidrBlockAssociations: [derivedId('vpc-cidr-assoc', id)],
      DefaultNetworkAcl: defaultAclId,
      DefaultSecurityGroup: defaultGroupId,
      Ipv6CidrBlocks: [ipv6BlockOf(id)],
    };
  },

  remove: deleteVpc,

  replaces: (property, _previous, next) => property === 'InstanceTenancy' && next.InstanceTenancy === 'dedicated',
});

interface VpcCidrBlockProperties extends CidrProperties {
  VpcId: string;
  AmazonProvidedIpv6CidrBlock?: boolean;
  Ipv6CidrBlock?: string;
  Ipv6Pool?: string;
  Ipv6IpamPoolId?: string;
}

const IPV6_PROPERTIES = ['AmazonProvidedIpv6CidrBlock', 'Ipv6CidrBlock', 'Ipv6Pool', 'Ipv6IpamPoolId'] as const;

export const vpcCidrBlock = ec2Handler<VpcCidrBlockProperties>({
  make(region, resource) {
    const { properties } = resource;
    const { id: vpcId } = region.vpcs.get(properties.VpcId);
    const ipv6 = IPV6_PROPERTIES.find((name) => properties[name]);
    if (!ipv6) return addBlock(region, vpcId, cidrBlockOf(properties));
    ignored(resource, ipv6, NO_IPV6);
    return newId('vpc-cidr-assoc');
  },

  configure: (_region, id, { properties }) => ({
    Id: id,
    Ipv6CidrBlock: properties.Ipv6CidrBlock ?? ipv6BlockOf(properties.VpcId),
    Ipv6AddressAttribute: 'public',
    IpSource: 'amazon',
  }),

  remove: (region, id, { VpcId }) => removeBlock(region, VpcId, id),
});
