import { ApiError } from '../../lib/api-error.ts';
import type { Shortcuts } from '../contract.ts';
import { type DefinitionRequest, prepareDefinition } from '../definition/definition.ts';
import { deployerOf } from '../definition/permission-checks.ts';
import { checkStackPolicy } from '../definition/stack-policy.ts';
import type { Engine } from '../engine.ts';
import { checkRoomForStack, deadlineAfter } from '../planning/preconditions.ts';
import type { OnFailure, Stack } from '../state/records.ts';
import { newStackId } from '../state/stack-store.ts';
import { addStack } from '../state/transition.ts';
import { begin, isRetry } from './begin.ts';

export interface CreateRequest {
  region: string;
  name: string;
  definition: DefinitionRequest;
  onFailure: OnFailure;
  timeoutInMinutes?: number;
  terminationProtection?: boolean;
  retainExceptOnCreate?: boolean;
  refusesRetry?: boolean;
  policy?: string;
  clientToken?: string;
  strict?: boolean;
  shortcuts?: Shortcuts;
}

export async function createStack(engine: Engine, request: CreateRequest): Promise<Stack> {
  const { region, name, onFailure, timeoutInMinutes, retainExceptOnCreate, policy, clientToken, shortcuts } = request;
  if (policy !== undefined) checkStackPolicy(policy);
  const found = engine.stacks.find(region, name);
  // A stack that only holds change sets is taken over.
  if (found && found.status !== 'REVIEW_IN_PROGRESS') {
    if (isRetry(engine, found, 'CreateStack', clientToken)) return found;
    throw new ApiError('AlreadyExistsException', `Stack [${name}] already exists`);
  }
  const id = found?.id ?? newStackId(region, engine.environment.accountId, name);
  const identity = { id, name, region, strict: request.strict ?? false };
  const definition = await prepareDefinition(engine, identity, request.definition);

  // Another request may have come first while templates were being read.
  if (engine.stacks.find(region, name)?.phaseId !== found?.phaseId) return createStack(engine, request);
  if (!found) {
    checkRoomForStack(engine, region);
    addStack(engine, identity);
  }
  const deadline = deadlineAfter(engine, timeoutInMinutes);
  return begin(engine, id, 'CreateStack', {
    status: 'CREATE_IN_PROGRESS',
    operation: {
      action: 'CreateStack',
      onFailure,
      deployer: deployerOf(request.definition),
      clientToken,
      deadline,
      retainExceptOnCreate,
      shortcuts,
      refusesRetry: request.refusesRetry,
    },
    definition,
    strict: identity.strict,
    disableRollback: onFailure === 'DO_NOTHING',
    terminationProtection: request.terminationProtection ?? false,
    timeoutInMinutes,
    policy,
  });
}
