import { randomUUID } from 'node:crypto';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { arn } from '../../lib/regions.ts';
import type { Deployer } from '../contract.ts';
import { type DefinitionRequest, prepareDefinition } from '../definition/definition.ts';
import { checkServiceRole, deployerOf } from '../definition/permission-checks.ts';
import type { Engine } from '../engine.ts';
import { type Plan, planDeployment } from '../planning/plan.ts';
import { checkRoomForStack, checkUpdatable, refuseTypeChanges } from '../planning/preconditions.ts';
import type { ChangeSet } from '../state/change-set-store.ts';
import type { OnFailure, Stack } from '../state/records.ts';
import { newStackId } from '../state/stack-store.ts';
import { addStack, transition, USER_INITIATED } from '../state/transition.ts';
import { begin, isRetry } from './begin.ts';
import { NO_UPDATES } from './update-stack.ts';

const NO_CHANGES =
  "The submitted information didn't contain changes. Submit different information to create a change set.";

/**
 * `aws cloudformation deploy` names its change set after the current second and then goes by its id. AWS is too slow for
 * one run to follow another within a second, and we are not.
 */
const NAMED_BY_THE_SECOND = /^awscli-cloudformation-package-deploy-\d+$/;

export interface ChangeSetRequest {
  region: string;
  stackName: string;
  name: string;
  type: ChangeSet['type'];
  definition: DefinitionRequest;
  description?: string;
  includeNestedStacks: boolean;
  onStackFailure?: OnFailure;
  clientToken?: string;
}

export async function createChangeSet(engine: Engine, request: ChangeSetRequest): Promise<ChangeSet> {
  const { region, stackName, name, includeNestedStacks } = request;
  const found = findTarget(engine, request);
  const id = found?.id ?? newStackId(region, engine.environment.accountId, stackName);
  const identity = found ?? { id, name: stackName, region, strict: false };
  const definition = await prepareDefinition(engine, identity, { ...request.definition, reviewed: true });
  if (found) refuseTypeChanges(engine, found, definition);
  const plan = await planDeployment(engine, identity, definition, {
    newChildren: includeNestedStacks,
    deployer: deployerOf(request.definition),
  });

  // Another request may have come first while templates were being read.
  if (findTarget(engine, request)?.phaseId !== found?.phaseId) return createChangeSet(engine, request);
  const namesake = engine.changeSets.named(id, name);
  if (namesake && request.clientToken !== undefined && namesake.clientToken === request.clientToken) return namesake;
  if (namesake && !wasExecuted(namesake) && !NAMED_BY_THE_SECOND.test(name)) {
    throw new ApiError(
      'AlreadyExistsException',
      `ChangeSet ${name} cannot be created due to a mismatch with existing attribute ClientToken`,
    );
  }
  if (!found) {
    checkRoomForStack(engine, region);
    addStack(engine, identity);
    transition(engine, id, { status: 'REVIEW_IN_PROGRESS', statusReason: USER_INITIATED });
  }
  return saveChangeSet(engine, request, plan);
}

/** A change set that has been executed can still be described, but is no longer listed and gives up its name. */
export function wasExecuted({ executionStatus }: ChangeSet): boolean {
  return executionStatus === 'EXECUTE_COMPLETE' || executionStatus === 'EXECUTE_FAILED';
}

function findTarget(engine: Engine, { region, stackName, name, type }: ChangeSetRequest): Stack | undefined {
  const stack = engine.stacks.find(region, stackName);
  const underReview = stack?.status === 'REVIEW_IN_PROGRESS';
  if (type === 'CREATE' && (underReview || (!stack && !stackName.startsWith('arn:')))) return stack;
  if (!stack || underReview) throw validationError(`Stack [${stackName}] does not exist`);
  if (type === 'CREATE') {
    throw validationError(
      `Stack [${stackName}] already exists and cannot be created again with the changeSet [${name}].`,
    );
  }
  checkUpdatable(stack, { disableRollback: true });
  return stack;
}

function saveChangeSet(engine: Engine, request: ChangeSetRequest, plan: Plan, parent?: ChangeSet['parent']): ChangeSet {
  const { region, type, description, includeNestedStacks, onStackFailure, clientToken } = request;
  const name = parent ? `${plan.stack.name}-${randomUUID().slice(0, 8)}` : request.name;
  const resource = `changeSet/${name}/${randomUUID()}`;
  const id = arn({ service: 'cloudformation', region, account: engine.environment.accountId, resource });
  const changes = plan.changes.map((change) => {
    const child = includeNestedStacks && plan.children.get(change.logicalId);
    if (!child) return change;
    return { ...change, changeSetId: saveChangeSet(engine, request, child, { id, rootId: parent?.rootId ?? id }).id };
  });
  const nothingToDo = plan.definition.processedTemplateId ? NO_UPDATES : NO_CHANGES;
  const failure =
    (includeNestedStacks || plan.definition.transformFailure ? plan.problem : undefined) ??
    (plan.empty ? nothingToDo : undefined);
  const changeSet: ChangeSet = {
    id,
    name,
    stackId: plan.stack.id,
    stackName: plan.stack.name,
    type,
    status: failure ? 'FAILED' : 'CREATE_COMPLETE',
    statusReason: failure
      ? engine.redactor.redact(plan.stack.id, failure)
      : parent && 'Only executable from the root change set.',
    executionStatus: failure || parent ? 'UNAVAILABLE' : 'AVAILABLE',
    description,
    createdAt: Date.now(),
    clientToken,
    includeNestedStacks,
    onStackFailure,
    definition: plan.definition,
    changes,
    missingImport: plan.missingImport,
    parent,
  };
  engine.changeSets.save(changeSet);
  return changeSet;
}

export function executeChangeSet(
  engine: Engine,
  changeSet: ChangeSet,
  request: { disableRollback?: boolean; retainExceptOnCreate?: boolean; clientToken?: string; caller?: Deployer },
): void {
  const { id, status, executionStatus, onStackFailure } = changeSet;
  if (changeSet.parent) throw invalidStatus(`ChangeSet [${id}] is nested, and can only be executed from its root`);
  const stack = engine.stacks.get(changeSet.stackId);
  const { retainExceptOnCreate, clientToken } = request;
  if (isRetry(engine, stack, 'ExecuteChangeSet', clientToken)) return;
  if (status === 'FAILED')
    throw invalidStatus(`ChangeSet [${id}] cannot be executed in its current status of [FAILED]`);
  if (executionStatus !== 'AVAILABLE') {
    throw invalidStatus(`ChangeSet [${id}] cannot be executed in its current execution status of [${executionStatus}]`);
  }
  if (onStackFailure && request.disableRollback !== undefined) {
    throw validationError('DisableRollback cannot be specified when OnStackFailure was specified for the change set');
  }
  const onFailure = onStackFailure ?? (request.disableRollback ? 'DO_NOTHING' : 'ROLLBACK');
  const disableRollback = onFailure === 'DO_NOTHING';
  const creating = stack.status === 'REVIEW_IN_PROGRESS';
  if (!creating) checkUpdatable(stack, { disableRollback });
  const { roleArn } = changeSet.definition;
  checkServiceRole(engine, roleArn);
  // Without a role, a change set has the permissions of whoever executes it, not of whoever made it.
  const deployer = deployerOf({ roleArn, caller: request.caller });

  engine.changeSets.setExecutionStatus(changeSet, 'EXECUTE_IN_PROGRESS');
  engine.changeSets.removeUnexecuted(stack.id);
  begin(engine, stack.id, 'ExecuteChangeSet', {
    status: creating ? 'CREATE_IN_PROGRESS' : 'UPDATE_IN_PROGRESS',
    operation: {
      action: creating ? 'CreateStack' : 'UpdateStack',
      onFailure,
      deployer,
      clientToken,
      retainExceptOnCreate,
    },
    definition: changeSet.definition,
    disableRollback,
    strict: false,
    changeSetId: id,
    updatedAt: Date.now(),
  });
}

export function deleteChangeSet(engine: Engine, changeSet: ChangeSet): void {
  if (changeSet.parent) throw invalidStatus('A nested change set can only be deleted with its root change set');
  if (changeSet.executionStatus === 'EXECUTE_IN_PROGRESS') {
    throw invalidStatus('Cannot delete ChangeSet in execution status EXECUTE_IN_PROGRESS');
  }
  engine.changeSets.remove(changeSet);
}

function invalidStatus(message: string): ApiError {
  return new ApiError('InvalidChangeSetStatus', message);
}
