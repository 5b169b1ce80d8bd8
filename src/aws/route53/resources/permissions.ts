import { arn } from '../../../lib/regions.ts';
import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';
import { type RecordProperties, zoneOf } from './record-sets.ts';

function zoneWithId({ region }: Needs<unknown>, id: string): Target {
  return { arn: arn({ service: 'route53', resource: `hostedzone/${id}`, partitionFrom: region }), tags: [] };
}

const hostedZone: Permissions<{ VPCs?: unknown[]; HostedZoneConfig?: object; HostedZoneTags?: unknown[] }> = {
  create(needs) {
    const { VPCs = [], HostedZoneTags = [] } = needs.properties;
    const self = zoneWithId(needs, '*');
    needs.add('route53:CreateHostedZone', { arn: '*', tags: [] });
    if (VPCs.length > 0) needs.add('ec2:DescribeVpcs', { arn: '*', tags: [] }, { property: 'VPCs' });
    if (VPCs.length > 1) needs.add('route53:AssociateVPCWithHostedZone', self, { property: 'VPCs' });
    if (HostedZoneTags.length > 0) needs.add('route53:ChangeTagsForResource', self, { property: 'HostedZoneTags' });
  },
  update(needs) {
    const self = zoneWithId(needs, needs.id);
    needs.addIfChanged(self, {
      HostedZoneConfig: 'route53:UpdateHostedZoneComment',
      HostedZoneTags: 'route53:ChangeTagsForResource',
    });
    if (needs.added('VPCs').length > 0) needs.add('route53:AssociateVPCWithHostedZone', self, { property: 'VPCs' });
    if (needs.removed('VPCs').length > 0)
      needs.add('route53:DisassociateVPCFromHostedZone', self, { property: 'VPCs' });
  },
  delete: (needs) => needs.add('route53:DeleteHostedZone', zoneWithId(needs, needs.id)),
};

type Records = RecordProperties & { RecordSets?: RecordProperties[] };

function changeRecords(needs: Needs<Records>): void {
  const { properties, services, step } = needs;
  const records = properties.Name === undefined ? (properties.RecordSets ?? []) : [properties];
  let id: string;
  try {
    id = zoneOf(services.route53, [properties, ...records]).id;
  } catch (error) {
    // The records of a zone that has gone have gone with it.
    if (step.action === 'delete') return;
    throw error;
  }
  const keys = {
    'route53:ChangeResourceRecordSetsNormalizedRecordNames': records.map(({ Name }) =>
      Name.toLowerCase().replace(/\.$/, '').replaceAll('*', String.raw`\052`),
    ),
    'route53:ChangeResourceRecordSetsRecordTypes': records.map(({ Type }) => Type),
  };
  needs.add('route53:ChangeResourceRecordSets', zoneWithId(needs, id), { keys });
  if (step.action !== 'create') return;
  needs.poll('route53:GetChange', arn({ service: 'route53', resource: 'change/*', partitionFrom: needs.region }));
  if (properties.HostedZoneName)
    needs.add(
      'route53:ListHostedZones',
      { arn: '*' },
      { alternative: 'route53:ListHostedZonesByName', property: 'HostedZoneName' },
    );
}

const records = { create: changeRecords, update: changeRecords, delete: changeRecords };

export const permissions: PermissionsByType = {
  'AWS::Route53::HostedZone': hostedZone,
  'AWS::Route53::RecordSet': records,
  'AWS::Route53::RecordSetGroup': records,
};
