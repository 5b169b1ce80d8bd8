import { setMaxListeners } from 'node:events';
import type { Json } from '../../lib/json.ts';
import { isFailed } from '../../lib/statuses.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import type { BoundResource, BoundTemplate } from '../../template/model.ts';
import type { Reading } from '../contract.ts';
import { bindDefinition, checkParameterValues, rememberImportedSecrets, templateOf } from '../definition/definition.ts';
import {
  attempt,
  importsOf,
  resolverBeforeDeployment,
  resolverFor,
  withCurrentAttributes,
} from '../definition/resolvers.ts';
import { refusalByPolicy } from '../definition/stack-policy.ts';
import { StackFailure } from '../errors.ts';
import { timeFactorOf } from '../planning/preconditions.ts';
import { OVER_QUOTA, TOO_MANY_RESOURCES } from '../state/quota.ts';
import type { Cause } from '../state/records.ts';
import { converge } from './converge.ts';
import type { Phase } from './phase.ts';
import { Siblings } from './siblings.ts';
import { Walk } from './walk.ts';

export interface Failure {
  reason: string;
  cause?: Cause;
}

/** Brings the stack's resources and outputs in line with its definition: a create, an update, or an update's rollback. */
export async function deploy(phase: Phase): Promise<Failure | undefined> {
  const { engine, stack } = phase;
  try {
    const template = bindDefinition(engine, stack, stack.definition);
    const resuming = [...phase.resources.values()].some((record) => record.phaseId === stack.phaseId);
    if (!phase.rollingBack && !resuming) checkPreconditions(phase, template);
    const reason = await convergeAll(phase, template);
    phase.throwIfStopping();
    if (reason) return { reason };
    // The outputs of an overruled phase are not published, because the stack is already rolling back or being deleted.
    if (phase.overruled) return undefined;
    const outputs = template.resolveOutputs(
      resolverFor(engine, stack.region, withCurrentAttributes(engine, phase.resources)),
    );
    phase.admit(outputs, ['Outputs']);
    engine.exports.checkNames(stack, outputs);
    // A rollback skips this check, because a sibling stack that imported the failed update's export is rolling back
    // too.
    if (!phase.rollingBack) engine.exports.checkInUse(stack, outputs);
    engine.exports.publish(stack, outputs);
    engine.stacks.update(stack.id, { outputs });
    return undefined;
  } catch (error) {
    if (error instanceof StackFailure) return { reason: error.message, cause: phase.cause(error.details) };
    if (!(error instanceof TemplateError)) throw error;
    const { rule, explanation, path } = error.diagnostics[0];
    return { reason: error.message, cause: phase.cause({ rule, explanation, path }) };
  }
}

/** Makes the checks that AWS makes after it has accepted the call and before it touches a resource. */
function checkPreconditions(phase: Phase, template: BoundTemplate): void {
  const { engine, stack } = phase;
  const definition = stack.definition!;
  checkParameterValues(engine, stack, definition);
  const [problem] = template.lateProblems;
  if (problem) throw new TemplateError([problem]);
  const imports = importsOf(template);
  engine.exports.addImports(stack, imports);
  // An export may have come or changed since a change set was made.
  rememberImportedSecrets(engine, stack, templateOf(engine, definition), imports);
  const outputs = attempt(() => template.resolveOutputs(resolverBeforeDeployment(engine, stack.region)));
  if (outputs) {
    engine.exports.checkNames(stack, outputs);
    engine.exports.checkInUse(stack, outputs);
  }
  for (const record of phase.resources.values()) {
    const refusal = !template.resources.has(record.logicalId) && refusalByPolicy(stack, record, 'Update:Delete');
    if (refusal) throw new StackFailure(refusal, { rule: 'stack-policy', path: ['Resources'] });
  }
  // A parent has counted its new child's resources.
  if (stack.parent && stack.status === 'CREATE_IN_PROGRESS') return;
  const added = [...template.resources.keys()].filter((logicalId) => !phase.resources.get(logicalId)?.created);
  const removed = [...phase.resources.keys()].filter((logicalId) => !template.resources.has(logicalId));
  if (phase.withinQuota(added.length + removed.length)) return;
  throw new StackFailure(TOO_MANY_RESOURCES, { ...OVER_QUOTA, rule: 'stack-failed', path: ['Resources'] });
}

/** Converges every resource, and returns the reason if any failed. The first failure cancels the work in flight. */
async function convergeAll(phase: Phase, template: BoundTemplate): Promise<string | undefined> {
  const { stack } = phase;
  const { environment } = phase.engine;
  const cancel = new AbortController();
  setMaxListeners(0, cancel.signal);
  const cancelAll = (): void => cancel.abort();
  const deadline = stack.status === 'CREATE_IN_PROGRESS' ? stack.operation?.deadline : undefined;
  const stretched = (): number =>
    (deadline ?? Infinity) + (timeFactorOf(phase.engine, stack) - 1) * (stack.timeoutInMinutes ?? 0) * 60_000;
  const disarm = deadline === undefined ? undefined : environment.clock.at(stretched, cancelAll);
  phase.interrupted.addEventListener('abort', cancelAll);
  if (phase.interrupted.aborted || describeFailures(phase) !== '') cancelAll();

  const dependenciesOf = (resource: BoundResource): BoundResource[] =>
    resource.dependsOn.flatMap((logicalId) => template.resources.get(logicalId) ?? []);
  const walk = new Walk(dependenciesOf, async (resource) => {
    const succeeded = await converge(phase, template, resource, cancel.signal);
    if (!succeeded) cancelAll();
    return succeeded;
  });
  phase.readingsOf = (logicalId) => readingsOf(phase, template, logicalId);
  phase.declared = [...template.resources.values()].map(({ logicalId, type, dependsOn }) => ({
    logicalId,
    type,
    dependsOn,
    properties: () =>
      attempt(() => template.resolveResource(logicalId, resolverFor(phase.engine, stack.region, phase.resources)))
        ?.properties ?? {},
  }));
  const siblings = new Siblings(template, environment);
  phase.siblingsSettled = async (logicalId, types) => {
    await Promise.allSettled(siblings.claim(logicalId, types).map((sibling) => walk.outcomeOf(sibling)));
  };

  try {
    if (await walk.run(template.resources.values())) return undefined;
  } finally {
    disarm?.();
    phase.interrupted.removeEventListener('abort', cancelAll);
  }
  if (deadline && environment.clock.now() >= stretched()) return 'Stack creation time exceeded the specified timeout';
  return describeFailures(phase) || 'Resource creation cancelled';
}

function describeFailures(phase: Phase): string {
  const failed = [...phase.resources.values()].filter(
    (record) => record.phaseId === phase.stack.phaseId && isFailed(record.status),
  );
  return ['create', 'update', 'delete']
    .map((verb) => {
      const names = failed.filter(({ status }) => status.startsWith(verb.toUpperCase())).map((each) => each.logicalId);
      return names.length > 0 ? `The following resource(s) failed to ${verb}: [${names.join(', ')}]. ` : '';
    })
    .join('');
}

/** Lists the values that a resource reads from other resources, in the `Fn::If` branches that are taken. */
function readingsOf({ engine, stack, resources }: Phase, template: BoundTemplate, logicalId: string): Reading[] {
  const resolver = resolverFor(engine, stack.region, withCurrentAttributes(engine, resources));
  const readings: Reading[] = [];
  const noted = <T extends Json | undefined>(name: string, value: T): T => {
    readings.push({ name, value });
    return value;
  };
  template.resolveResource(logicalId, {
    ...resolver,
    ref: (other) => noted('Ref', resolver.ref(other)),
    attribute: (other, name) => noted(name, resolver.attribute(other, name)),
  });
  return readings;
}
