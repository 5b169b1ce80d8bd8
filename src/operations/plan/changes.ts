import { type Watchers, watchersIn } from '../../check/plan/watchers.ts';
import { bindDefinition, templateOf, valuesOf } from '../../engine/definition/definition.ts';
import { attempt, resolverBeforeDeployment } from '../../engine/definition/resolvers.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Plan } from '../../engine/planning/plan.ts';
import type { ChangeDetail, ResourceChange } from '../../engine/state/change-set-store.ts';
import { sortGraph } from '../../lib/graph.ts';
import { STACK_TYPE } from '../../lib/statuses.ts';
import type { PlannedChange } from '../../protocol/control/plan.ts';
import { conformProperties } from '../../template/properties.ts';
import { objectOf } from '../../template/values.ts';
import { effectOf, nameOf } from './effects.ts';

/** A change to one of these members alters nothing that another resource could read. */
const BOOKKEEPING = ['Metadata', 'Tags', 'TagSpecifications', 'DeletionPolicy', 'UpdateReplacePolicy'];

/** The changes to a stack and its children, in the order of deployment. */
export function changesIn(engine: Engine, plan: Plan, prefix = ''): PlannedChange[] {
  const { stack, definition } = plan;
  if (definition.transformFailure) return [];
  const template = bindDefinition(engine, stack, definition);
  const { order } = sortGraph(new Map([...template.resources].map(([name, { dependsOn }]) => [name, dependsOn])));
  const byId = new Map(plan.changes.map((change) => [change.logicalId, change]));
  const deployed = engine.stacks.find(stack.region, stack.id)?.definition;
  const watchers: Watchers =
    deployed && !deployed.transformFailure
      ? watchersIn(templateOf(engine, deployed), { parameters: valuesOf(deployed), region: stack.region })
      : () => [];
  const settled = new Map<string, PlannedChange>();

  return [...new Set([...order, ...byId.keys()])].flatMap((logicalId) => {
    const proposed = byId.get(logicalId);
    if (!proposed) return [];
    const change = { ...proposed, details: proposed.details.flatMap((detail) => reconsider(detail, settled)) };
    if (change.details.length === 0 && proposed.details.length > 0) return [];
    const resolved =
      change.action === 'Modify'
        ? attempt(() => template.resolveResource(logicalId, resolverBeforeDeployment(engine, stack.region)))
        : undefined;
    const updatePolicy = resolved?.updatePolicy ?? {};
    const record = engine.resources.get(stack.id, logicalId);
    const handler = engine.environment.handlerFor(change.type, record?.recorded);
    const replaces = (property: string): boolean | undefined => {
      const next = attempt(() => conformProperties(change.type, objectOf(change.after?.Properties)));
      if (handler.recorded || !next || !record) return undefined;
      return handler.replaces?.(property, record.properties, next, updatePolicy) ?? false;
    };
    const { services } = engine.environment;
    const snapshotsData = handler.snapshotsData?.(change.physicalId ?? '', stack.region, services) ?? false;
    const [effect, message] = effectOf(change, { updatePolicy, watchers, replaces, snapshotsData });
    const planned = { resource: prefix + logicalId, type: change.type, effect, changed: changedIn(change), message };
    settled.set(logicalId, planned);
    const child = plan.children.get(logicalId);
    const inside = child ? changesIn(engine, child, `${planned.resource}/`) : [];
    const isUnseen = !child && change.details.some(({ source }) => source === 'Automatic');
    return [isUnseen ? { ...planned, message: 'What changes inside it cannot be told yet.' } : planned, ...inside];
  });
}

function changedIn({ details }: ResourceChange): string[] {
  return [...new Set(details.filter(({ source }) => source !== 'Automatic').map(nameOf))];
}

/** A change set must suppose that whatever reads a changed resource changes too. Here that resource's fate is known. */
function reconsider(detail: ChangeDetail, settled: Map<string, PlannedChange>): ChangeDetail[] {
  if (detail.source !== 'ResourceReference' && detail.source !== 'ResourceAttribute') return [detail];
  const [logicalId = '', attribute] = detail.causingEntity?.split('.') ?? [];
  const cause = settled.get(logicalId);
  if (!cause) return [];
  const isNewVersion = attribute === 'LatestVersionNumber' && cause.changed.includes('LaunchTemplateData');
  if (cause.effect === 'replace' || isNewVersion) return [{ ...detail, evaluation: 'Static' }];
  if (cause.effect === 'may-replace' || cause.effect === 'roll') return [detail];
  const isInert = cause.changed.length > 0 && cause.changed.every((name) => BOOKKEEPING.includes(name));
  const isIdentity = /^(Arn|(Group|Instance|Vpc|Subnet|LaunchTemplate)?Id|PrivateIp|AvailabilityZone)$/.test(
    attribute ?? 'Id',
  );
  return (isInert && cause.type !== STACK_TYPE) || isIdentity ? [] : [detail];
}
