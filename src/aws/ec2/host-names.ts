import type { Instance } from './model.ts';
import type { Region } from './region.ts';
import { hasDnsNames } from './vpcs.ts';

export function domainOf(region: string): string {
  return region === 'us-east-1' ? 'ec2.internal' : `${region}.compute.internal`;
}

export function hostNameOf(instance: Instance): string {
  return `ip-${instance.privateAddress.replaceAll('.', '-')}`;
}

export function privateDnsNameOf(instance: Instance): string {
  return `${hostNameOf(instance)}.${domainOf(instance.region)}`;
}

/**
 * The public DNS name is the address itself, the one name that works on the host with no set-up. As on AWS, the VPC
 * must have DNS host names on.
 */
export function publicDnsNameOf(region: Region, instance: Instance): string {
  return hasDnsNames(region.vpcs.find(instance.vpcId)) ? (instance.publicAddress ?? '') : '';
}
