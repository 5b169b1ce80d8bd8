import { hash } from 'node:crypto';
import type { Resource } from '../../engine/contract.ts';
import { bareName } from '../../lib/dns-zones.ts';
import { arn } from '../../lib/regions.ts';
import type { Handler } from '../common/resources/handler.ts';
import { lenient } from '../common/resources/notices.ts';
import type { HostedZone } from '../route53/model.ts';
import type { Services } from '../services.ts';

interface Properties {
  DomainName: string;
  SubjectAlternativeNames?: string[];
  ValidationMethod?: string;
  DomainValidationOptions?: { DomainName: string; HostedZoneId?: string }[];
  CertificateAuthorityArn?: string;
}

/** A wildcard is validated by the same record as the name below its star. */
const validatedName = (domain: string): string => bareName(domain).replace(/^\*\./, '');

export const certificate: Handler<Properties> = {
  async create(resource, services) {
    const { DomainName, SubjectAlternativeNames = [], CertificateAuthorityArn } = resource.properties;
    const domains = [...new Set([DomainName, ...SubjectAlternativeNames].map(bareName))];
    const obstacles = CertificateAuthorityArn
      ? []
      : domains.flatMap((domain) => validate(resource, services, domain) ?? []);
    if (obstacles.length > 0) {
      const message = `It is issued at once here. On AWS the stack waits until someone validates it, and fails after 72 hours: ${obstacles[0]}.`;
      lenient(resource, 'certificate-validation', 'DomainName', message);
    }
    const { region } = resource.stack;
    const id = arn({
      service: 'acm',
      region,
      account: services.context.accountId,
      resource: `certificate/${resource.token}`,
    });
    services.acm.save({ arn: resource.identify(id), domains });
    await services.route53.published();
    return { Id: id, CertificateArn: id };
  },
  update: ({ attributes }) => attributes,
  // As on AWS, the validation records stay in their zones.
  delete: ({ physicalId }, { acm }) => acm.delete(physicalId),
};

/** Writes a domain's validation record where CloudFormation would, and says what keeps that from being enough. */
function validate(resource: Resource<Properties>, { route53, context }: Services, domain: string): string | undefined {
  const { ValidationMethod, DomainValidationOptions = [] } = resource.properties;
  if (ValidationMethod !== 'DNS') return 'its ValidationMethod is not DNS, so it needs an answer to an email';
  const name = validatedName(domain);
  const digest = (part: string): string => hash('sha256', `${context.accountId} ${name} ${part}`).slice(0, 32);
  const Name = `_${digest('name')}.${name}`;
  const zoneId = DomainValidationOptions.find(
    (option) => option.HostedZoneId && validatedName(option.DomainName) === name,
  )?.HostedZoneId;
  if (!zoneId) return `DomainValidationOptions gives no HostedZoneId for ${domain}`;
  const ResourceRecords = [{ Value: `_${digest('value')}.acm-validations.aws.` }];
  route53.changeRecords(zoneId, [
    { Action: 'UPSERT', ResourceRecordSet: { Name, Type: 'CNAME', TTL: 300, ResourceRecords } },
  ]);
  const zone = route53.get(zoneId);
  if (zone.vpcs.length > 0) return `ACM cannot see the private zone ${zone.name}`;
  const isParent = (other: HostedZone): boolean => other.vpcs.length === 0 && zone.name.endsWith(`.${other.name}`);
  const isNew = resource.readings().some(({ value }) => value === zone.id);
  return isNew && !route53.list().some(isParent) ? `nothing delegates ${zone.name} to the stack's new zone` : undefined;
}
