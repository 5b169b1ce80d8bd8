import * as sdk from '@aws-sdk/client-rds';
import { type Action, action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { arnOf, pageOf } from './requests.ts';
import { subnetGroupShape } from './shapes.ts';

// These actions describe and delete DB subnet groups and DB parameter groups.

const describeSubnetGroups = action(
  sdk.DescribeDBSubnetGroups$,
  (input: sdk.DescribeDBSubnetGroupsMessage, { region, services }): sdk.DBSubnetGroupMessage => {
    const { groups } = services.rds;
    const { DBSubnetGroupName: name } = input;
    const found = name ? [groups.subnetGroup(region, name)] : groups.subnetGroups.list(region);
    const page = pageOf(found, (group) => group.name, input);
    return { DBSubnetGroups: page.items.map((group) => subnetGroupShape(region, group, services)), Marker: page.token };
  },
  { resources: (input, call) => [arnOf(call, 'subgrp', input.DBSubnetGroupName)] },
);

const deleteSubnetGroup = action(
  sdk.DeleteDBSubnetGroup$,
  (input: sdk.DeleteDBSubnetGroupMessage, { region, services: { rds } }): void => {
    const { name } = rds.groups.subnetGroup(region, input.DBSubnetGroupName);
    if (name === 'default') {
      throw new ApiError('InvalidDBSubnetGroupStateFault', 'Stackyard cannot delete the default subnet group.');
    }
    rds.groups.deleteSubnetGroup(region, name);
  },
  { resources: (input, call) => [arnOf(call, 'subgrp', input.DBSubnetGroupName)] },
);

const describeParameterGroups = action(
  sdk.DescribeDBParameterGroups$,
  (input: sdk.DescribeDBParameterGroupsMessage, { region, services: { rds } }): sdk.DBParameterGroupsMessage => {
    const { DBParameterGroupName: name } = input;
    const found = name ? [rds.groups.parameterGroup(region, name)] : rds.groups.parameterGroups.list(region);
    const page = pageOf(found, (group) => group.name, input);
    const DBParameterGroups = page.items.map((group) => ({
      DBParameterGroupName: group.name,
      DBParameterGroupArn: rds.arn(region, 'pg', group.name),
      DBParameterGroupFamily: group.family,
      Description: group.description,
    }));
    return { DBParameterGroups, Marker: page.token };
  },
  { resources: (input, call) => [arnOf(call, 'pg', input.DBParameterGroupName)] },
);

const deleteParameterGroup = action(
  sdk.DeleteDBParameterGroup$,
  ({ DBParameterGroupName = '' }: sdk.DeleteDBParameterGroupMessage, { region, services: { rds } }): void =>
    rds.groups.deleteParameterGroup(region, rds.groups.parameterGroup(region, DBParameterGroupName).name),
  { resources: (input, call) => [arnOf(call, 'pg', input.DBParameterGroupName)] },
);

export const groupActions: Action[] = [
  describeSubnetGroups,
  deleteSubnetGroup,
  describeParameterGroups,
  deleteParameterGroup,
];
