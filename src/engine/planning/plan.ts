import { isDeepStrictEqual } from 'node:util';
import { ApiError } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { isFailed } from '../../lib/statuses.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import {
  type BoundResource,
  type BoundTemplate,
  type ResolvedResource,
  type Resolver,
  UNKNOWN,
} from '../../template/model.ts';
import { conformProperties } from '../../template/properties.ts';
import { type Deployer, ResourceFailure } from '../contract.ts';
import { childIdentity, prepareChildDefinition } from '../definition/child-definition.ts';
import { bindDefinition } from '../definition/definition.ts';
import {
  attempt,
  importsOf,
  type Records,
  resolverBeforeDeployment,
  resolverFor,
  resolveWithCurrentAttributes,
  withCurrentAttributes,
} from '../definition/resolvers.ts';
import type { ChangeDetail, MissingImport, ResourceChange } from '../state/change-set-store.ts';
import type { EngineState } from '../state/engine-state.ts';
import { MAX_NESTED_RESOURCES, TOO_MANY_RESOURCES } from '../state/quota.ts';
import type { Definition, ResourceRecord, StackIdentity } from '../state/records.ts';
import { type Comparison, detailsOf, replacementOf } from './change-details.ts';
import { outdatedProperties, sameTags } from './difference.ts';

/** What deploying a definition would do to a stack. */
export interface Plan {
  stack: StackIdentity;
  definition: Definition;
  changes: ResourceChange[];
  /** No resource would change, nor the stack's outputs, tags or topics. */
  empty: boolean;
  /** The plans of nested stacks, by logical id. */
  children: Map<string, Plan>;
  /** Why the stack, or a nested stack, could not be planned. Deploying it will fail the same way. */
  problem?: string;
  /** The first changed resource that imports a value which no stack exports yet. */
  missingImport?: MissingImport;
}

export interface PlanOptions {
  /** Whether to plan nested stacks that are yet to be created. Those that exist are always planned. */
  newChildren: boolean;
  /** Whose permissions read the templates of nested stacks. */
  deployer?: Deployer;
}

const CHANGED_INSIDE: ChangeDetail = {
  attribute: 'Properties',
  recreation: 'Never',
  evaluation: 'Dynamic',
  source: 'Automatic',
};

export function planDeployment(
  engine: EngineState,
  stack: StackIdentity,
  definition: Definition,
  options: PlanOptions,
): Promise<Plan> {
  return new Planner(engine, options).plan(stack, definition);
}

class Planner {
  private newResources = 0;

  constructor(
    private readonly engine: EngineState,
    private readonly options: PlanOptions,
  ) {}

  async plan(stack: StackIdentity, definition: Definition): Promise<Plan> {
    const { engine } = this;
    const plan: Plan = { stack, definition, changes: [], empty: false, children: new Map() };
    if (definition.transformFailure) return { ...plan, problem: definition.transformFailure.awsMessage };
    const template = bindDefinition(engine, stack, definition);
    plan.problem = template.lateProblems[0]?.awsMessage;
    const deployed = engine.stacks.find(stack.region, stack.id);
    const current = deployed?.definition?.transformFailure ? undefined : deployed?.definition;
    const comparison: Comparison = {
      before: current && { definition: current, template: bindDefinition(engine, stack, current) },
      after: { definition, template },
      changes: new Map(),
      outdated: (record) => outdatedProperties(engine, stack, record, current, definition),
    };
    const records = engine.resources.byLogicalId(stack.id);
    const resolve = (logicalId: string): ResolvedResource =>
      resolveWithCurrentAttributes(engine, records, logicalId, (these) =>
        template.resolveResource(logicalId, this.resolverAfter(stack, these, comparison.changes)),
      );
    if (!deployed) this.newResources += template.resources.size;

    for (const resource of inDeploymentOrder(template)) {
      const record = records.get(resource.logicalId);
      const existing = record?.created ? record : undefined;
      const resolved = attempt(() => resolve(resource.logicalId));
      const childChanges = resolved && (await this.planChild(plan, resource, resolved, existing));
      const change = existing
        ? modification(comparison, existing, resource, resolved, childChanges)
        : addition(resource, resolved);
      if (change) comparison.changes.set(resource.logicalId, change);
    }
    const removed = [...records.values()].filter(({ logicalId }) => !template.resources.has(logicalId));
    // AWS does not resolve what a removed resource reads from other resources.
    const asWritten = ({ logicalId }: ResourceRecord): ResolvedResource | undefined => {
      const old = comparison.before?.template;
      const resolver = resolverBeforeDeployment(engine, stack.region);
      return old?.resources.has(logicalId) ? attempt(() => old.resolveResource(logicalId, resolver)) : undefined;
    };
    plan.changes = [...comparison.changes.values(), ...removed.map((record) => removal(record, asWritten(record)))];
    plan.missingImport = importsOf(template)
      .map(({ exportName, path: [, logicalId = ''] }) => ({ exportName, logicalId }))
      .find(
        ({ exportName, logicalId }) =>
          comparison.changes.has(logicalId) && !engine.exports.find(stack.region, exportName),
      );
    plan.changes.sort((a, b) => (a.logicalId < b.logicalId ? -1 : 1));
    const forOutputs = this.resolverAfter(stack, withCurrentAttributes(engine, records), comparison.changes);
    plan.empty =
      plan.changes.length === 0 &&
      current !== undefined &&
      !isFailed(deployed?.status ?? 'CREATE_FAILED') &&
      sameTags(current.tags, definition.tags) &&
      isDeepStrictEqual(current.notificationArns, definition.notificationArns) &&
      isDeepStrictEqual(current.rollbackConfiguration ?? {}, definition.rollbackConfiguration ?? {}) &&
      JSON.stringify(deployed?.outputs) === JSON.stringify(attempt(() => template.resolveOutputs(forOutputs)));
    return plan;
  }

  /**
   * Resolves references as they will be after the changes. A resource that is added or replaced has no id yet, and one
   * that changes at all may change its attributes.
   */
  private resolverAfter(stack: StackIdentity, records: Records, changes: Map<string, ResourceChange>): Resolver {
    const now = resolverFor(this.engine, stack.region, records);
    return {
      ref: (logicalId) =>
        changes.has(logicalId) && changes.get(logicalId)?.replacement !== 'False' ? UNKNOWN : now.ref(logicalId),
      attribute: (logicalId, name) => (changes.has(logicalId) ? UNKNOWN : now.attribute(logicalId, name)),
      importValue: (exportName) => now.importValue(exportName) ?? UNKNOWN,
    };
  }

  /** Plans the nested stack that a resource stands for, if any, and says whether something in it may change. */
  private async planChild(
    parent: Plan,
    { logicalId, type }: BoundResource,
    resolved: ResolvedResource,
    record: ResourceRecord | undefined,
  ): Promise<boolean> {
    const { engine } = this;
    const handler = engine.environment.handlerFor(type);
    if (!handler.childRequest) return false;
    const child = record?.physicalId === undefined ? undefined : engine.stacks.get(record.physicalId);
    if (!child && !this.options.newChildren) return true;
    if (!child && this.newResources > MAX_NESTED_RESOURCES) {
      parent.problem ??= TOO_MANY_RESOURCES;
      return true;
    }
    try {
      const request = handler.childRequest(conformProperties(type, resolved.properties));
      if (request.templateUrl.includes(UNKNOWN)) return true;
      const identity = child ?? childIdentity(engine, parent.stack, logicalId, parent.stack.id);
      const definition = await prepareChildDefinition(
        engine,
        identity,
        request,
        parent.definition,
        this.options.deployer,
      );
      const plan = await this.plan(identity, definition);
      parent.children.set(logicalId, plan);
      parent.problem ??= plan.problem;
      return !plan.empty;
    } catch (error) {
      if (![ApiError, TemplateError, ResourceFailure].some((kind) => error instanceof kind)) throw error;
      // With values that are not known yet, a refusal may be about our placeholder and not about the template.
      const certain = !/\{\{(changeSet|resolve):/.test(JSON.stringify(resolved.properties));
      if (certain)
        parent.problem ??= `Nested change set for ${logicalId} was not successfully created: ${(error as Error).message}`;
      return true;
    }
  }
}

function inDeploymentOrder(template: BoundTemplate): Set<BoundResource> {
  const ordered = new Set<BoundResource>();
  const visit = (resource: BoundResource | undefined): void => {
    if (!resource || ordered.has(resource)) return;
    for (const logicalId of resource.dependsOn) visit(template.resources.get(logicalId));
    ordered.add(resource);
  };
  for (const resource of template.resources.values()) visit(resource);
  return ordered;
}

function contextOf(resolved: ResolvedResource | undefined, policies: BoundResource | ResourceRecord): JsonObject {
  return {
    Properties: resolved?.properties ?? {},
    ...(resolved?.metadata && { Metadata: resolved.metadata }),
    ...(policies.deletionPolicy && { DeletionPolicy: policies.deletionPolicy }),
    ...(policies.updateReplacePolicy && { UpdateReplacePolicy: policies.updateReplacePolicy }),
  };
}

function addition(resource: BoundResource, resolved: ResolvedResource | undefined): ResourceChange {
  const { logicalId, type } = resource;
  return { action: 'Add', logicalId, type, details: [], after: contextOf(resolved, resource) };
}

function removal(record: ResourceRecord, resolved = record.resolved): ResourceChange {
  const { logicalId, type, physicalId, deletionPolicy = 'Delete' } = record;
  const policyAction = deletionPolicy === 'RetainExceptOnCreate' ? 'Retain' : deletionPolicy;
  return {
    action: 'Remove',
    logicalId,
    type,
    physicalId,
    policyAction,
    details: [],
    before: contextOf(resolved, record),
  };
}

function modification(
  comparison: Comparison,
  record: ResourceRecord,
  resource: BoundResource,
  resolved: ResolvedResource | undefined,
  childChanges: boolean | undefined,
): ResourceChange | undefined {
  const details = resolved ? detailsOf(comparison, record, resource, resolved) : [];
  if (childChanges) details.push(CHANGED_INSIDE);
  if (resolved && details.length === 0 && !record.partlyUpdated) return undefined;
  const replacement = replacementOf(details);
  const policy = resource.updateReplacePolicy ?? 'Delete';
  return {
    action: 'Modify',
    logicalId: record.logicalId,
    type: record.type,
    physicalId: record.physicalId,
    replacement,
    policyAction:
      replacement === 'True' ? `ReplaceAnd${policy === 'RetainExceptOnCreate' ? 'Retain' : policy}` : undefined,
    details,
    before: contextOf(record.resolved, record),
    after: contextOf(resolved, resource),
  };
}
