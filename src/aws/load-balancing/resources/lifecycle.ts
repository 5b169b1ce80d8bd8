import type { Attributes, Resource } from '../../../engine/contract.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { type Tagged, tagsOf } from '../../common/resources/tags.ts';
import type { Entity } from '../../ec2/model.ts';
import type { Table } from '../../ec2/table.ts';
import { declareTags } from '../../ec2/tags.ts';
import type { LoadBalancing, PoolName } from '../load-balancing.ts';
import type { BalancingRegion } from '../region.ts';
import { portOf, type Target } from '../registrations.ts';

/** Templates often leave these types out of DependsOn, because on AWS they are ready in time. */
export const INTERNET_ROUTE_TYPES = [
  'AWS::EC2::VPCGatewayAttachment',
  'AWS::EC2::Route',
  'AWS::EC2::SubnetRouteTableAssociation',
];

/** The steps of a resource type that stores one document under its ARN. Each step is one atomic write. */
interface Lifecycle<Properties, Document extends Entity> {
  after?: string[];
  nameProperty?: string;
  table(region: BalancingRegion): Table<Document>;
  /** Creates the document or, given its id, updates it. */
  put(region: BalancingRegion, resource: Resource<Properties>, id: string | undefined): Document;
  /** Returns the resource's attributes, and adds a notice for each property that Stackyard ignores. */
  describe(region: BalancingRegion, document: Document, resource: Resource<Properties>): Attributes;
  remove(region: BalancingRegion, id: string): void;
}

export function balancingHandler<Properties extends Tagged, Document extends Entity>(
  lifecycle: Lifecycle<Properties, Document>,
): Handler<Properties> {
  const apply: Handler<Properties>['create'] = async (resource, { loadBalancing }) => {
    if (lifecycle.after) await resource.siblingsSettled(lifecycle.after);
    const tags = tagsOf(resource, resource.properties.Tags);
    return loadBalancing.change(resource.stack.region, (region) => {
      const { id } = lifecycle.put(region, resource, resource.physicalId);
      resource.identify(id);
      return lifecycle.describe(region, declareTags(lifecycle.table(region), id, tags), resource);
    });
  };
  return {
    nameProperty: lifecycle.nameProperty,
    create: apply,
    update: apply,
    delete: ({ stack, physicalId }, { loadBalancing }) =>
      loadBalancing.change(stack.region, (region) => lifecycle.remove(region, physicalId)),
  };
}

/** A generated name never begins or ends with a hyphen, nor with AWS's prefix for internal balancers. */
export function nameFor(resource: Resource<unknown>, given: string | undefined): string {
  return given || resource.generateName(32).replace(/^internal-/, 'internal');
}

/** Registers and deregisters targets to match the template, and leaves those that were registered in other ways. */
export async function declareTargets(
  loadBalancing: LoadBalancing,
  { stack: { region } }: Resource<unknown>,
  name: PoolName,
  { wanted, before }: { wanted: Target[]; before: Target[] },
): Promise<void> {
  const pool = loadBalancing.pool(region, name);
  const without = (targets: Target[], others: Target[]): Target[] =>
    targets.filter(
      (target) => !others.some((other) => other.Id === target.Id && portOf(pool, other) === portOf(pool, target)),
    );
  await loadBalancing.register(region, name, without(wanted, before));
  await loadBalancing.deregister(region, name, without(before, wanted));
}
