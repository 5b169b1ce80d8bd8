import type * as Sdk from '@aws-sdk/client-ec2';
import {
  AssociateRouteTable$,
  CreateRoute$,
  CreateRouteTable$,
  DeleteRoute$,
  DeleteRouteTable$,
  DescribeRouteTables$,
  DisassociateRouteTable$,
  ReplaceRoute$,
  ReplaceRouteTableAssociation$,
} from '@aws-sdk/client-ec2';
import { isCidr } from '../cidr.ts';
import { required } from '../errors.ts';
import { derivedId } from '../ids.ts';
import type { Instance, RouteTable } from '../model.ts';
import type { Region } from '../region.ts';
import {
  associateRouteTable,
  associationOf,
  createRouteTable,
  deleteRouteTable,
  moveAssociation,
} from '../route-tables.ts';
import {
  createRoute,
  deleteRoute,
  instanceAt,
  isActive,
  isLocalRoute,
  replaceRoute,
  restoreLocalRoute,
} from '../routes.ts';
import { blocksOf } from '../vpcs.ts';
import { createTagged, ec2Action } from './actions.ts';
import { prefixListOf } from './endpoints.ts';
import { byIds, select } from './filters.ts';

function destinationMember(destination: string): keyof Sdk.Route {
  if (isCidr(destination)) return 'DestinationCidrBlock';
  return destination.startsWith('pl-') ? 'DestinationPrefixListId' : 'DestinationIpv6CidrBlock';
}

function routesOf(region: Region, table: RouteTable): Sdk.Route[] {
  const local = blocksOf(region.vpcs.get(table.vpcId))
    .filter((cidr) => !table.routes.some(({ destination }) => destination === cidr))
    .map(
      (cidr): Sdk.Route => ({
        DestinationCidrBlock: cidr,
        GatewayId: 'local',
        Origin: 'CreateRouteTable',
        State: 'active',
      }),
    );
  const added = table.routes.map(
    (route): Sdk.Route => ({
      [destinationMember(route.destination)]: route.destination,
      [route.target.kind === 'VpcEndpointId' ? 'GatewayId' : route.target.kind]: route.target.id,
      ...ofInstance(instanceAt(region, route.target)),
      Origin: isLocalRoute(region, table, route.destination) ? 'CreateRouteTable' : 'CreateRoute',
      State: isActive(region, table, route) ? 'active' : 'blackhole',
    }),
  );
  const toEndpoints = region.endpoints
    .list()
    .filter(({ routeTableIds }) => routeTableIds.includes(table.id))
    .map(
      ({ id, service }): Sdk.Route => ({
        DestinationPrefixListId: prefixListOf(region, service),
        GatewayId: id,
        Origin: 'CreateRoute',
        State: 'active',
      }),
    );
  return [...local, ...added, ...toEndpoints];
}

/** A route to an instance names its interface too, and the other way round. */
function ofInstance(instance: Instance | undefined): Sdk.Route | undefined {
  return instance && { InstanceId: instance.id, NetworkInterfaceId: instance.interfaceId };
}

function associationsOf(region: Region, { id, vpcId }: RouteTable): Sdk.RouteTableAssociation[] {
  const isMain = region.vpcs.get(vpcId).mainRouteTableId === id;
  const explicit = region.associations
    .list()
    .filter((each) => each.routeTableId === id && associationOf(region, each.subnetId) === each)
    .map((each) => ({ RouteTableAssociationId: each.id, SubnetId: each.subnetId, Main: false }));
  const main = isMain ? [{ RouteTableAssociationId: derivedId('rtbassoc', id), Main: true }] : [];
  return [...main, ...explicit].map((each) => ({
    ...each,
    RouteTableId: id,
    AssociationState: { State: 'associated' },
  }));
}

function describeTable(region: Region, table: RouteTable): Sdk.RouteTable {
  return {
    RouteTableId: table.id,
    VpcId: table.vpcId,
    OwnerId: region.account.id,
    Routes: routesOf(region, table),
    Associations: associationsOf(region, table),
    PropagatingVgws: [],
    Tags: table.tags,
  };
}

export const routeTableActions = [
  ec2Action<Sdk.CreateRouteTableRequest, Sdk.CreateRouteTableResult>(CreateRouteTable$, (input, region) => {
    const table = createTagged(region.routeTables, input, () =>
      createRouteTable(region, required('VpcId', input.VpcId)),
    );
    return { RouteTable: describeTable(region, table) };
  }),

  ec2Action<Sdk.DeleteRouteTableRequest>(DeleteRouteTable$, ({ RouteTableId = '' }, region) =>
    deleteRouteTable(region, RouteTableId),
  ),

  ec2Action<Sdk.AssociateRouteTableRequest, Sdk.AssociateRouteTableResult>(
    AssociateRouteTable$,
    ({ RouteTableId = '', SubnetId }, region) => ({
      AssociationId: associateRouteTable(region, RouteTableId, required('SubnetId', SubnetId)).id,
      AssociationState: { State: 'associated' },
    }),
  ),

  ec2Action<Sdk.DisassociateRouteTableRequest>(DisassociateRouteTable$, ({ AssociationId = '' }, region) =>
    region.associations.delete(region.associations.get(AssociationId).id),
  ),

  ec2Action<Sdk.ReplaceRouteTableAssociationRequest, Sdk.ReplaceRouteTableAssociationResult>(
    ReplaceRouteTableAssociation$,
    ({ AssociationId = '', RouteTableId = '' }, region) => ({
      NewAssociationId: moveAssociation(region, AssociationId, RouteTableId),
      AssociationState: { State: 'associated' },
    }),
  ),

  ec2Action<Sdk.CreateRouteRequest, Sdk.CreateRouteResult>(CreateRoute$, (input, region) => {
    createRoute(region, required('RouteTableId', input.RouteTableId), input);
    return { Return: true };
  }),

  ec2Action<Sdk.ReplaceRouteRequest>(ReplaceRoute$, (input, region) => {
    (input.LocalTarget ? restoreLocalRoute : replaceRoute)(region, required('RouteTableId', input.RouteTableId), input);
  }),

  ec2Action<Sdk.DeleteRouteRequest>(DeleteRoute$, (input, region) =>
    deleteRoute(region, required('RouteTableId', input.RouteTableId), input),
  ),

  ec2Action<Sdk.DescribeRouteTablesRequest, Sdk.DescribeRouteTablesResult>(DescribeRouteTables$, (input, region) => {
    const ofRoutes =
      (member: 'DestinationCidrBlock' | 'GatewayId' | 'InstanceId' | 'NatGatewayId' | 'State') => (table: RouteTable) =>
        routesOf(region, table).map((each) => each[member]);
    const { page, NextToken } = select(byIds(region.routeTables, input.RouteTableIds), input, {
      'association.main': (table) => associationsOf(region, table).map((each) => each.Main),
      'association.route-table-association-id': (table) =>
        associationsOf(region, table).map((each) => each.RouteTableAssociationId),
      'association.subnet-id': (table) => associationsOf(region, table).map((each) => each.SubnetId),
      'owner-id': () => region.account.id,
      'route-table-id': (table) => table.id,
      'route.destination-cidr-block': ofRoutes('DestinationCidrBlock'),
      'route.gateway-id': ofRoutes('GatewayId'),
      'route.instance-id': ofRoutes('InstanceId'),
      'route.nat-gateway-id': ofRoutes('NatGatewayId'),
      'route.state': ofRoutes('State'),
      'vpc-id': (table) => table.vpcId,
    });
    return { RouteTables: page.map((table) => describeTable(region, table)), NextToken };
  }),
];
