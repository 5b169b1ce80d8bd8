import type * as Sdk from '@aws-sdk/client-route-53';
import {
  AssociateVPCWithHostedZone$,
  CreateHostedZone$,
  DeleteHostedZone$,
  DisassociateVPCFromHostedZone$,
  GetHostedZone$,
  ListHostedZones$,
  ListHostedZonesByName$,
  ListTagsForResource$,
} from '@aws-sdk/client-route-53';
import { action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { bareName } from '../../../lib/dns-zones.ts';
import { invalidInput } from '../errors.ts';
import type { HostedZone, ZoneVpc } from '../model.ts';
import { isAssociated, NAME_SERVERS } from '../route53.ts';
import { changeInfo, ON_ZONE, orderOf, pageFrom } from './common.ts';

const PAGE_SIZE = 100;

function describeZone({ id, name, callerReference, comment, vpcs, records }: HostedZone): Sdk.HostedZone {
  return {
    Id: `/hostedzone/${id}`,
    Name: `${name}.`,
    CallerReference: callerReference,
    Config: { Comment: comment, PrivateZone: vpcs.length > 0 },
    ResourceRecordSetCount: records.length,
  };
}

function delegationOf({ vpcs }: HostedZone): Sdk.DelegationSet | undefined {
  return vpcs.length > 0 ? undefined : { NameServers: NAME_SERVERS };
}

function vpcOf({ VPCId, VPCRegion }: Sdk.VPC = {}): ZoneVpc {
  if (VPCId && VPCRegion) return { VPCId, VPCRegion };
  throw invalidInput('A VPC must have both a VPCId and a VPCRegion.');
}

export const zoneActions = [
  action<Sdk.CreateHostedZoneRequest, Sdk.CreateHostedZoneResponse>(CreateHostedZone$, (input, { services }) => {
    const { Name: name = '', CallerReference: callerReference = '', HostedZoneConfig, VPC } = input;
    const vpcs = VPC || HostedZoneConfig?.PrivateZone ? [vpcOf(VPC)] : [];
    const zone = services.route53.create({ name, callerReference, comment: HostedZoneConfig?.Comment, vpcs });
    const Location = `https://route53.amazonaws.com/2013-04-01/hostedzone/${zone.id}`;
    return {
      HostedZone: describeZone(zone),
      ChangeInfo: changeInfo(),
      DelegationSet: delegationOf(zone),
      VPC,
      Location,
    };
  }),

  action<Sdk.GetHostedZoneRequest, Sdk.GetHostedZoneResponse>(
    GetHostedZone$,
    ({ Id = '' }, { services }) => {
      const zone = services.route53.get(Id);
      const VPCs = zone.vpcs.length > 0 ? (zone.vpcs as Sdk.VPC[]) : undefined;
      return { HostedZone: describeZone(zone), DelegationSet: delegationOf(zone), VPCs };
    },
    ON_ZONE,
  ),

  action<Sdk.DeleteHostedZoneRequest, Sdk.DeleteHostedZoneResponse>(
    DeleteHostedZone$,
    ({ Id = '' }, { services }) => {
      services.route53.delete(Id);
      return { ChangeInfo: changeInfo() };
    },
    ON_ZONE,
  ),

  action<Sdk.ListHostedZonesRequest, Sdk.ListHostedZonesResponse>(ListHostedZones$, (input, { services }) => {
    const { Marker, HostedZoneType, MaxItems = PAGE_SIZE } = input;
    const zones = services.route53.list().filter(({ vpcs }) => !HostedZoneType || vpcs.length > 0);
    const { page, next } = pageFrom(zones, ({ id }) => id, Marker ?? '', MaxItems);
    return {
      HostedZones: page.map(describeZone),
      Marker,
      IsTruncated: next !== undefined,
      NextMarker: next?.id,
      MaxItems,
    };
  }),

  action<Sdk.ListHostedZonesByNameRequest, Sdk.ListHostedZonesByNameResponse>(
    ListHostedZonesByName$,
    (input, { services }) => {
      const { DNSName, HostedZoneId, MaxItems = PAGE_SIZE } = input;
      const start = DNSName ? `${orderOf(bareName(DNSName))} ${HostedZoneId ?? ''}` : '';
      const { page, next } = pageFrom(
        services.route53.list(),
        ({ id, name }) => `${orderOf(name)} ${id}`,
        start,
        MaxItems,
      );
      const following = {
        IsTruncated: next !== undefined,
        NextDNSName: next && `${next.name}.`,
        NextHostedZoneId: next?.id,
      };
      return { HostedZones: page.map(describeZone), DNSName, HostedZoneId, MaxItems, ...following };
    },
  ),

  action<Sdk.AssociateVPCWithHostedZoneRequest, Sdk.AssociateVPCWithHostedZoneResponse>(
    AssociateVPCWithHostedZone$,
    ({ HostedZoneId = '', VPC }, { services: { route53 } }) => {
      const [zone, vpc] = [route53.get(HostedZoneId), vpcOf(VPC)];
      if (isAssociated(zone, vpc.VPCId)) {
        throw new ApiError(
          'ConflictingDomainExists',
          `The VPC ${vpc.VPCId} has already been associated with the hosted zone ${zone.id}.`,
        );
      }
      route53.update(zone.id, { vpcs: [...zone.vpcs, vpc] });
      return { ChangeInfo: changeInfo() };
    },
    ON_ZONE,
  ),

  action<Sdk.DisassociateVPCFromHostedZoneRequest, Sdk.DisassociateVPCFromHostedZoneResponse>(
    DisassociateVPCFromHostedZone$,
    ({ HostedZoneId = '', VPC }, { services: { route53 } }) => {
      const [zone, { VPCId }] = [route53.get(HostedZoneId), vpcOf(VPC)];
      if (!isAssociated(zone, VPCId)) {
        throw new ApiError(
          'VPCAssociationNotFound',
          `The VPC ${VPCId} is not associated with the hosted zone ${zone.id}.`,
          { status: 404 },
        );
      }
      route53.update(zone.id, { vpcs: zone.vpcs.filter((each) => each.VPCId !== VPCId) });
      return { ChangeInfo: changeInfo() };
    },
    ON_ZONE,
  ),

  action<Sdk.ListTagsForResourceRequest, Sdk.ListTagsForResourceResponse>(
    ListTagsForResource$,
    ({ ResourceType, ResourceId = '' }, { services }) => ({
      ResourceTagSet: { ResourceType, ResourceId, Tags: services.route53.get(ResourceId).tags },
    }),
    ON_ZONE,
  ),
];
