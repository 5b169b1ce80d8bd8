import type * as Sdk from '@aws-sdk/client-ec2';
import { DescribeAvailabilityZones$, DescribeInstanceTypeOfferings$, DescribeRegions$ } from '@aws-sdk/client-ec2';
import { invalidValue } from '../../../lib/api-error.ts';
import { availabilityZonesOf, partitionOf, urlSuffixOf, zoneIdOf } from '../../../lib/regions.ts';
import { offerings } from '../../../schemas/constraints.ts';
import { ec2Action } from './actions.ts';
import { select } from './filters.ts';

// These actions describe what AWS offers: zones, regions and instance types.

/** The regions that every AWS account has. Any other name works too. */
const REGIONS = Object.entries({
  ap: ['northeast-1', 'northeast-2', 'northeast-3', 'south-1', 'southeast-1', 'southeast-2'],
  ca: ['central-1'],
  eu: ['central-1', 'north-1', 'west-1', 'west-2', 'west-3'],
  sa: ['east-1'],
  us: ['east-1', 'east-2', 'west-1', 'west-2'],
}).flatMap(([area, places]) => places.map((place) => `${area}-${place}`));

export const catalogueActions = [
  ec2Action<Sdk.DescribeAvailabilityZonesRequest, Sdk.DescribeAvailabilityZonesResult>(
    DescribeAvailabilityZones$,
    (input, { name }) => {
      const { ZoneNames = [], ZoneIds = [] } = input;
      const zones = availabilityZonesOf(name).map(
        (zone): Sdk.AvailabilityZone => ({
          ZoneName: zone,
          ZoneId: zoneIdOf(name, zone),
          ZoneType: 'availability-zone',
          State: 'available',
          OptInStatus: 'opt-in-not-required',
          RegionName: name,
          GroupName: `${name}-zg-1`,
          NetworkBorderGroup: name,
          Messages: [],
        }),
      );
      const chosen = [...ZoneNames, ...ZoneIds].map((wanted) => {
        const zone = zones.find(({ ZoneName, ZoneId }) => wanted === ZoneName || wanted === ZoneId);
        if (zone) return zone;
        throw invalidValue(`The zone '${wanted}' does not exist.`);
      });
      const { page } = select(chosen.length > 0 ? chosen : zones, input, {
        'group-name': (zone) => zone.GroupName,
        'network-border-group': (zone) => zone.NetworkBorderGroup,
        'opt-in-status': (zone) => zone.OptInStatus,
        'region-name': (zone) => zone.RegionName,
        state: (zone) => zone.State,
        'zone-id': (zone) => zone.ZoneId,
        'zone-name': (zone) => zone.ZoneName,
        'zone-type': (zone) => zone.ZoneType,
      });
      return { AvailabilityZones: page };
    },
  ),

  ec2Action<Sdk.DescribeRegionsRequest, Sdk.DescribeRegionsResult>(DescribeRegions$, (input, { name }) => {
    const usual = [...new Set([...REGIONS, name])].filter((each) => partitionOf(each) === partitionOf(name));
    const regions = (input.RegionNames?.length ? input.RegionNames : usual).map((RegionName) => ({
      RegionName,
      Endpoint: `ec2.${RegionName}.${urlSuffixOf(RegionName)}`,
      OptInStatus: 'opt-in-not-required',
    }));
    const { page } = select(regions, input, {
      endpoint: (region) => region.Endpoint,
      'opt-in-status': (region) => region.OptInStatus,
      'region-name': (region) => region.RegionName,
    });
    return { Regions: page };
  }),

  // AWS publishes the families that a region has, and not its zones' own, so every zone has them all.
  ec2Action<Sdk.DescribeInstanceTypeOfferingsRequest, Sdk.DescribeInstanceTypeOfferingsResult>(
    DescribeInstanceTypeOfferings$,
    (input, { name }) => {
      const { LocationType = 'region' } = input;
      const zones = availabilityZonesOf(name);
      const locations = {
        region: [name],
        'availability-zone': zones,
        'availability-zone-id': zones.map((zone) => zoneIdOf(name, zone)),
        outpost: [],
      }[LocationType];
      if (!locations) throw invalidValue(`The location type '${LocationType}' is invalid.`);
      const { all, lacking } = offerings().instanceTypes.ec2;
      const offered = all
        .filter((type) => !lacking[name]?.includes(type.split('.')[0]!))
        .flatMap((type) =>
          locations.map((Location) => ({ InstanceType: type as Sdk._InstanceType, LocationType, Location })),
        );
      const { page, NextToken } = select(offered, input, {
        'instance-type': (offering) => offering.InstanceType,
        location: (offering) => offering.Location,
      });
      return { InstanceTypeOfferings: page, NextToken };
    },
  ),
];
