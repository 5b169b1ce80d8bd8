import { ApiError } from '../../protocol/api-error.ts';
import { type DefinitionRequest, prepareDefinition } from '../definition.ts';
import type { Engine } from '../engine.ts';
import type { OnFailure, Stack } from '../records.ts';
import { checkStackPolicy } from '../stack-policy.ts';
import { newStackId } from '../stack-store.ts';
import { addStack } from '../transition.ts';
import { begin } from './begin.ts';
import { checkRoomForStack, deadlineAfter, isRetry } from './preconditions.ts';

export interface CreateRequest {
  region: string;
  name: string;
  definition: DefinitionRequest;
  onFailure: OnFailure;
  timeoutInMinutes?: number;
  terminationProtection?: boolean;
  retainExceptOnCreate?: boolean;
  policy?: string;
  clientToken?: string;
  strict?: boolean;
}

export async function createStack(engine: Engine, request: CreateRequest): Promise<Stack> {
  const { region, name, onFailure, timeoutInMinutes, retainExceptOnCreate, policy, clientToken } = request;
  if (policy !== undefined) checkStackPolicy(policy);
  const id = newStackId(region, engine.environment.accountId, name);
  const identity = { id, name, region, strict: request.strict ?? false };
  const definition = await prepareDefinition(engine, identity, request.definition);

  const existing = engine.stacks.find(region, name);
  if (existing && isRetry(engine, existing, 'CreateStack', clientToken)) return existing;
  if (existing) throw new ApiError('AlreadyExistsException', `Stack [${name}] already exists`);
  checkRoomForStack(engine, region);
  addStack(engine, identity);
  const deadline = deadlineAfter(timeoutInMinutes);
  return begin(engine, id, 'CreateStack', {
    status: 'CREATE_IN_PROGRESS',
    operation: { action: 'CreateStack', onFailure, clientToken, deadline, retainExceptOnCreate },
    definition,
    disableRollback: onFailure === 'DO_NOTHING',
    terminationProtection: request.terminationProtection ?? false,
    timeoutInMinutes,
    policy,
  });
}
