import * as sdk from '@aws-sdk/client-ssm';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { pageByKey } from '../../../api/wire/paging.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { arn } from '../../../lib/regions.ts';
import { own } from '../../../template/values.ts';
import type { Instance } from '../../ec2/ec2.ts';
import { privateDnsNameOf } from '../../ec2/host-names.ts';
import { runsOf, statusOfRuns } from '../commands/associations.ts';
import type { Association, Target } from '../commands/model.ts';
import { matches, namedIds, targetedInstances } from '../commands/targets.ts';
import { senderOf } from './commands.ts';
import { pageRequest } from './reads.ts';

// These actions read what Systems Manager knows of instances: which are managed, and how their associations stand.

/** From this version on, the agent needs no ec2messages endpoint. */
const AGENT_VERSION = '3.3.40.0';
/** What every managed instance here has for a filter's key. */
const SHARED: Record<string, string> = {
  PingStatus: 'Online',
  PlatformTypes: 'Linux',
  ResourceType: 'EC2Instance',
  AgentVersion: AGENT_VERSION,
  SourceTypes: 'AWS::EC2::Instance',
};

function passes(instance: Instance, filter: Target): boolean {
  const shared = own(SHARED, filter.Key);
  return shared === undefined ? matches(instance, filter) : filter.Values.includes(shared);
}

async function describeInstanceInformation(
  input: sdk.DescribeInstanceInformationRequest,
  call: Call,
): Promise<sdk.DescribeInstanceInformationResult> {
  const { services, region } = call;
  const filters = [
    ...(input.Filters ?? []).map(({ Key = '', Values = [] }): Target => ({ Key, Values })),
    ...(input.InstanceInformationFilterList ?? []).map(({ key = '', valueSet = [] }) => ({
      Key: key,
      Values: valueSet,
    })),
  ];
  const unknown = filters.find(({ Key }) => !own(SHARED, Key) && !/^(InstanceIds$|tag-key$|tag:)/.test(Key));
  if (unknown) throw new ApiError('InvalidFilterKey', `Stackyard does not filter instances by ${unknown.Key}.`);
  const request = pageRequest(input, 50);
  const dispatcher = await services.runCommand.dispatcher();
  const instances = targetedInstances(services, region, []).filter((each) =>
    filters.every((filter) => passes(each, filter)),
  );
  const described = await Promise.all(
    instances.map(async (instance): Promise<sdk.InstanceInformation[]> => {
      const { id } = instance;
      const standing = await dispatcher.standingOf(instance);
      if (standing.state === 'unmanaged' && namedIds(filters).includes(id)) {
        services.runCommand.refusals.put(id, '', { ...standing, sender: senderOf(call) });
      }
      if (standing.state !== 'managed') return [];
      return [
        {
          InstanceId: id,
          PingStatus: 'Online',
          LastPingDateTime: new Date(),
          AgentVersion: AGENT_VERSION,
          IsLatestVersion: true,
          PlatformType: 'Linux',
          PlatformName: standing.platform.name,
          PlatformVersion: standing.platform.version,
          ResourceType: 'EC2Instance',
          IPAddress: instance.privateAddress,
          ComputerName: privateDnsNameOf(instance),
          SourceId: id,
          SourceType: 'AWS::EC2::Instance',
        },
      ];
    }),
  );
  const { items, token } = pageByKey(described.flat(), ({ InstanceId = '' }) => InstanceId, request);
  return { InstanceInformationList: items, NextToken: token };
}

function describe({ services }: Call, association: Association): sdk.AssociationDescription & sdk.Association {
  const runs = runsOf(services, association);
  const status = statusOfRuns(runs);
  const counts: Record<string, number> = {};
  for (const run of runs.filter(({ unmanaged }) => !unmanaged)) {
    const each = statusOfRuns([run]);
    counts[each] = (counts[each] ?? 0) + 1;
  }
  return {
    AssociationId: association.id,
    AssociationName: association.name,
    AssociationVersion: String(association.version),
    Name: association.documentName,
    DocumentVersion: association.documentVersion ?? '$DEFAULT',
    Parameters: association.parameters,
    Targets: association.targets,
    Date: new Date(association.createdAt),
    LastUpdateAssociationDate: new Date(association.updatedAt),
    Overview: { Status: status, DetailedStatus: status, AssociationStatusAggregatedCount: counts },
  };
}

function describeAssociation(
  { AssociationId, Name, InstanceId = '' }: sdk.DescribeAssociationRequest,
  call: Call,
): sdk.DescribeAssociationResult {
  const association = call.services.runCommand.associations
    .list(call.region)
    .find(
      ({ id, documentName, targets }) =>
        id === AssociationId || (documentName === Name && namedIds(targets).includes(InstanceId)),
    );
  if (!association) throw absent();
  return { AssociationDescription: describe(call, association) };
}

function listAssociations(input: sdk.ListAssociationsRequest, call: Call): sdk.ListAssociationsResult {
  const all = call.services.runCommand.associations.list(call.region).map((association) => describe(call, association));
  const wanted = all.filter(({ AssociationId, AssociationName, Name, Overview, Targets }) =>
    (input.AssociationFilterList ?? []).every(({ key = '', value = '' }) => {
      const fields = { AssociationId, AssociationName, Name, AssociationStatusName: Overview?.Status };
      if (key === 'InstanceId') return namedIds(Targets as Target[]).includes(value);
      if (Object.hasOwn(fields, key)) return own(fields, key) === value;
      throw new ApiError('InvalidFilterKey', `Stackyard does not filter associations by ${key}.`);
    }),
  );
  const { items, token } = pageByKey(wanted, ({ AssociationId = '' }) => AssociationId, pageRequest(input, 50));
  return { Associations: items, NextToken: token };
}

async function startAssociationsOnce(
  { AssociationIds = [] }: sdk.StartAssociationsOnceRequest,
  { services: { runCommand }, region }: Call,
): Promise<void> {
  const dispatcher = await runCommand.dispatcher();
  const all = AssociationIds.map((id) => runCommand.associations.get(region, id));
  if (!all.every((each) => each !== undefined)) throw absent();
  for (const each of all) runCommand.associations.put(region, each.id, { ...each, reruns: (each.reruns ?? 0) + 1 });
  dispatcher.wake();
}

function absent(): ApiError {
  return new ApiError('AssociationDoesNotExist', 'The specified association does not exist.');
}

function associationArn({ services, region }: Call, id: string): string {
  return arn({ service: 'ssm', region, account: services.context.accountId, resource: `association/${id}` });
}

export const managedInstanceActions = [
  action(sdk.StartAssociationsOnce$, startAssociationsOnce, {
    resources: ({ AssociationIds = [] }, call) => AssociationIds.map((id) => associationArn(call, id)),
  }),
  action(sdk.DescribeInstanceInformation$, describeInstanceInformation),
  action(sdk.DescribeAssociation$, describeAssociation, {
    resources: ({ AssociationId = '*' }: sdk.DescribeAssociationRequest, call) => [associationArn(call, AssociationId)],
  }),
  action(sdk.ListAssociations$, listAssociations),
];
