import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignored } from '../../common/resources/notices.ts';
import { tagsOf } from '../../common/resources/tags.ts';
import { declareTags } from '../../ec2/tags.ts';
import type { Services } from '../../services.ts';
import { deleteBalancer, HOSTED_ZONE_ID } from '../balancers.ts';
import { createClassic, sourceGroupOf, updateClassic } from '../classic.ts';
import type { Target } from '../registrations.ts';
import { type ClassicProperties, settingsFrom } from './classic-properties.ts';
import { declareTargets, INTERNET_ROUTE_TYPES, nameFor } from './lifecycle.ts';
import { NO_LOGS, noteCertificate } from './notices.ts';

export const classicLoadBalancer: Handler<ClassicProperties> = {
  create: apply,
  update: apply,
  delete: ({ stack, physicalId }, { loadBalancing }) =>
    loadBalancing.change(stack.region, (region) => deleteBalancer(region, region.classicArn(physicalId))),
  // Each of these can change in place, but can be neither added nor taken away.
  replaces: (property, previous, next) =>
    ['AvailabilityZones', 'Subnets', 'HealthCheck'].includes(property) && property in previous !== property in next,
  nameProperty: 'LoadBalancerName',
};

async function apply(
  resource: Resource<ClassicProperties>,
  { loadBalancing }: Services,
  previous?: ClassicProperties,
): Promise<Attributes> {
  const { properties } = resource;
  const [settings, tags] = [settingsFrom(properties), tagsOf(resource, properties.Tags)];
  if (properties.AccessLoggingPolicy?.Enabled) ignored(resource, 'AccessLoggingPolicy', NO_LOGS);
  if (properties.Listeners.some(({ SSLCertificateId }) => SSLCertificateId)) noteCertificate(resource, 'Listeners');
  await resource.siblingsSettled(INTERNET_ROUTE_TYPES);

  const balancerName = resource.physicalId ?? nameFor(resource, properties.LoadBalancerName);
  const attributes = await loadBalancing.change(resource.stack.region, (region) => {
    if (resource.physicalId) updateClassic(region, balancerName, properties, settings);
    else resource.identify(createClassic(region, balancerName, properties, settings).name);
    const { id, dnsName } = declareTags(region.balancers, region.classicArn(balancerName), tags);
    const { GroupName, OwnerAlias } = sourceGroupOf(region, id);
    return {
      DNSName: dnsName,
      CanonicalHostedZoneName: dnsName,
      CanonicalHostedZoneNameID: HOSTED_ZONE_ID,
      SourceSecurityGroup: GroupName,
      'SourceSecurityGroup.GroupName': GroupName,
      'SourceSecurityGroup.OwnerAlias': OwnerAlias,
    };
  });
  const targets = (of?: ClassicProperties): Target[] => (of?.Instances ?? []).map((Id) => ({ Id }));
  await declareTargets(
    loadBalancing,
    resource,
    { balancerName },
    { wanted: targets(properties), before: targets(previous) },
  );
  return attributes;
}
