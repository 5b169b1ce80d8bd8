import type { GroupIdentifier, Tag, TagSpecification } from '@aws-sdk/client-ec2';
import type { StaticOperationSchema } from '@smithy/types';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { ApiError, invalidValue } from '../../../lib/api-error.ts';
import { arn } from '../../../lib/regions.ts';
import type { Entity } from '../model.ts';
import type { Region } from '../region.ts';
import type { Table } from '../table.ts';
import { checkTags } from '../tags.ts';

// These helpers declare EC2's actions, and build the parts that their replies share.

/** The members of a request that name what it acts on, for policies. */
const ID_MEMBERS =
  /^(Resources|InstanceIds|(Instance|Group|Vpc|Subnet|RouteTable|InternetGateway|NatGateway|NetworkAcl|NetworkInterface|Allocation|KeyPair|Volume|Snapshot)Id)$/;

/**
 * Declares an action on the caller's region. What `handle` writes before it first awaits has reached the routers by the
 * time of the reply.
 */
export function ec2Action<Input extends object, Output = void>(
  schema: StaticOperationSchema,
  handle: (input: Input, region: Region, call: Call) => Output | Promise<Output>,
): Action<Input> {
  const run = async (input: Input, call: Call): Promise<Output> => {
    if ('DryRun' in input && input.DryRun) {
      throw new ApiError('DryRunOperation', 'Request would have succeeded, but DryRun flag is set.', { status: 412 });
    }
    return call.services.ec2.change(call.region, (region) => handle(input, region, call));
  };
  // EC2's Describe actions take no resource in a policy.
  return action(schema, run, schema[2].startsWith('Describe') ? {} : { resources: arnsIn });
}

/** Checks a request's tags, and only then creates the resource and tags it. */
export function createTagged<T extends Entity>(
  table: Table<T>,
  { TagSpecifications = [] }: { TagSpecifications?: TagSpecification[] },
  create: () => T,
): T {
  const other = TagSpecifications.find(({ ResourceType }) => ResourceType !== table.kind.type);
  if (other) throw invalidValue(`'${other.ResourceType}' is not a valid taggable resource type for this operation.`);
  const tags = checkTags(TagSpecifications.flatMap(({ Tags = [] }) => Tags));
  return table.put({ ...create(), tags });
}

/** Most replies leave out an empty list of tags. */
export function tagSet({ tags }: Entity): Tag[] | undefined {
  return tags.length > 0 ? tags : undefined;
}

export function groupIdentifiers(region: Region, ids: string[]): GroupIdentifier[] {
  return ids.map((GroupId) => ({ GroupId, GroupName: region.groups.get(GroupId).name }));
}

export function arnOf(region: Region, id: string, type = region.tableOf(id)?.kind.type ?? '*'): string {
  return arn({ service: 'ec2', region: region.name, account: region.account.id, resource: `${type}/${id}` });
}

function arnsIn(input: object, call: Call): string[] {
  const ids = Object.entries(input).flatMap(([name, value]) => (ID_MEMBERS.test(name) ? (value as string[]) : []));
  return ids.map((id) => arnOf(call.services.ec2.region(call.region), id));
}
