// Says what deploying the console's form would do, and whether the request would be taken at all.
import { checkName } from '../../aws/cloudformation/api/find-stack.ts';
import { refuseOtherBootMode } from '../../aws/cloudformation/boot-mode.ts';
import { checkParameterValues, prepareDefinition } from '../../engine/definition/definition.ts';
import { TemplateRefusal } from '../../engine/errors.ts';
import { checkRoomForStack, refuseTypeChanges } from '../../engine/planning/preconditions.ts';
import { newStackId } from '../../engine/state/stack-store.ts';
import { ApiError, validationError, withExplanation } from '../../lib/api-error.ts';
import type { FormFinding, Preview } from '../../protocol/control/console.ts';
import type { DeployRequest } from '../../protocol/control/control.ts';
import type { PlannedChange, PlannedResource } from '../../protocol/control/plan.ts';
import { TemplateError } from '../../template/diagnostic.ts';
import { sourceMapOf } from '../../template/source-map.ts';
import type { Planner } from '../dependencies.ts';
import { plan } from '../plan/plan.ts';
import { checkDeployable, definitionOf } from '../stacks/up-request.ts';
import { type Reading, refusalOf, review } from './form.ts';

export async function preview(planner: Planner, reading: Reading): Promise<Preview> {
  const { request, conflict, missingSecrets, mask } = reading;
  const reviewed = review(reading);
  const isTaken = planner.engine.stacks.find(request.region, request.name) !== undefined;
  if (conflict || missingSecrets.length > 0)
    return { ...reviewed, operation: isTaken ? 'update' : 'create', changes: [], notes: [], refused: true };

  const { operation, waves, changes, notes, errors } = await plan(planner, request);
  const rehearsed = await rehearse(planner, request, operation);
  const unplanned = errors.filter(({ rule }) => rule === 'refused').map(({ message }) => refusalOf(message));
  const known = new Set(reviewed.findings.flatMap(({ severity, rule }) => (severity === 'error' ? rule : [])));
  const more = (rehearsed.findings.length > 0 ? rehearsed.findings : unplanned).filter(({ rule }) => !known.has(rule));
  return {
    ...reviewed,
    operation,
    refused: rehearsed.refused,
    findings: [...more.map((finding) => ({ ...finding, message: mask(finding.message) })), ...reviewed.findings],
    changes: (operation === 'create' ? additions(waves, '') : changes).map((change) => ({
      ...change,
      message: mask(change.message),
    })),
    // The rehearsal has the last word on parameters without a value, since some of them are supplied.
    notes: [...notes.filter((note) => !note.startsWith('No value is given')), ...rehearsed.notes].map(mask),
  };
}

/**
 * Makes the checks that a deployment begins with, under a stack id of its own. It stores the templates, and the key pair
 * if one is supplied.
 */
async function rehearse(
  planner: Planner,
  request: DeployRequest,
  operation: Preview['operation'],
): Promise<Pick<Preview, 'refused' | 'findings' | 'notes'>> {
  const { engine, services } = planner;
  const { name, region, strict } = request;
  const stack = engine.stacks.find(region, name);
  const identity = { id: newStackId(region, engine.environment.accountId, name), name, region, strict };
  const notes: string[] = [];
  try {
    checkName('stackName', name, { arnAllowed: false });
    if (stack?.parent) throw validationError(`${name} is a nested stack. Deploy its root instead.`);
    if (stack) {
      checkDeployable(engine, stack, request);
      refuseOtherBootMode(engine, services, stack);
    } else checkRoomForStack(engine, region);
    const definition = await prepareDefinition(
      engine,
      identity,
      await definitionOf(planner, request, undefined, notes),
    );
    if (stack && operation === 'update') refuseTypeChanges(engine, stack, definition);
    if (definition.transformFailure) throw new TemplateError([definition.transformFailure]);
    checkParameterValues(engine, identity, definition);
    return { refused: false, findings: [], notes };
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof TemplateError)) throw error;
    const mask = engine.redactor.maskerFor(identity.id);
    const findings = findingsOf(error, request).map((finding) => ({ ...finding, message: mask(finding.message) }));
    // A TemplateError is one that AWS finds only after it has accepted the request.
    return { refused: error instanceof ApiError, findings, notes };
  } finally {
    engine.redactor.forget(identity.id);
  }
}

function findingsOf(error: ApiError | TemplateError, { file, texts }: DeployRequest): FormFinding[] {
  if (!(error instanceof TemplateRefusal || error instanceof TemplateError)) return [refusalOf(withExplanation(error))];
  const map = sourceMapOf(texts[file] ?? '');
  return error.diagnostics.map(({ rule, path, position, explanation }) => ({
    ...refusalOf(explanation),
    rule,
    file,
    line: map.positionOf({ path, position }).line,
  }));
}

function additions(waves: PlannedResource[][], prefix: string): PlannedChange[] {
  return waves.flat().flatMap(({ resource, type, waitsFor, nested }) => [
    {
      resource: prefix + resource,
      type,
      effect: 'add',
      changed: [],
      message: waitsFor ? `Waits for ${waitsFor}.` : '',
    },
    ...additions(nested?.waves ?? [], `${prefix}${resource}/`),
  ]);
}
