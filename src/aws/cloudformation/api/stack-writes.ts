import {
  CancelUpdateStack$,
  type CancelUpdateStackInput,
  ContinueUpdateRollback$,
  type ContinueUpdateRollbackInput,
  CreateStack$,
  type CreateStackInput,
  DeleteStack$,
  type DeleteStackInput,
  RollbackStack$,
  type RollbackStackInput,
  SetStackPolicy$,
  type SetStackPolicyInput,
  UpdateStack$,
  type UpdateStackInput,
  UpdateTerminationProtection$,
  type UpdateTerminationProtectionInput,
} from '@aws-sdk/client-cloudformation';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { createStack } from '../../../engine/actions/create-stack.ts';
import { deleteStack } from '../../../engine/actions/delete-stack.ts';
import { cancelUpdate, continueUpdateRollback, rollBackStack } from '../../../engine/actions/roll-back.ts';
import { updateStack } from '../../../engine/actions/update-stack.ts';
import type { Deployer } from '../../../engine/contract.ts';
import { checkServiceRole, deployerOf } from '../../../engine/definition/permission-checks.ts';
import { checkStackPolicy } from '../../../engine/definition/stack-policy.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Stack } from '../../../engine/state/records.ts';
import { validationError } from '../../../lib/api-error.ts';
import { refuseBootedStack, refuseOtherBootMode } from '../boot-mode.ts';
import { checkName, findStack, MISSING, onStack } from './find-stack.ts';
import { authorizePassRole, callerOf, definitionRequest, readClientToken, readPolicy } from './requests.ts';

export function stackWrites(engine: Engine): Action[] {
  async function create(input: CreateStackInput, call: Call): Promise<{ StackId: string }> {
    const { region } = call;
    const { StackName: name = '', TimeoutInMinutes: timeoutInMinutes } = input;
    checkName('stackName', name, { arnAllowed: !name.startsWith('arn:') });
    if (input.OnFailure && input.DisableRollback) {
      throw validationError('You cannot specify both DisableRollback and OnFailure.');
    }
    const stack = await createStack(engine, {
      region,
      name,
      definition: await definitionRequest(engine, call, input),
      onFailure: input.OnFailure ?? (input.DisableRollback ? 'DO_NOTHING' : 'ROLLBACK'),
      refusesRetry: input.OnFailure === 'DO_NOTHING',
      timeoutInMinutes,
      terminationProtection: input.EnableTerminationProtection,
      retainExceptOnCreate: input.RetainExceptOnCreate,
      policy: await readPolicy(engine, call, input.StackPolicyBody, input.StackPolicyURL),
      clientToken: readClientToken(input),
    });
    return { StackId: stack.id };
  }

  async function update(input: UpdateStackInput, call: Call): Promise<{ StackId: string }> {
    const stack = findStack(engine, call, input.StackName, MISSING.bracketed);
    refuseOtherBootMode(engine, call.services, stack);
    await updateStack(engine, stack, {
      definition: await definitionRequest(engine, call, input, stack.definition),
      disableRollback: input.DisableRollback ?? false,
      retainExceptOnCreate: input.RetainExceptOnCreate,
      policy: await readPolicy(engine, call, input.StackPolicyBody, input.StackPolicyURL),
      policyOverride: await readPolicy(
        engine,
        call,
        input.StackPolicyDuringUpdateBody,
        input.StackPolicyDuringUpdateURL,
      ),
      clientToken: readClientToken(input),
    });
    return { StackId: stack.id };
  }

  /** Says who deletes a stack or rolls it back. The role that it was deployed with may have gone since. */
  function deployerFor(stack: Stack, { RoleARN }: { RoleARN?: string }, call: Call): Deployer | undefined {
    authorizePassRole(call, RoleARN);
    const roleArn = RoleARN ?? stack.definition?.roleArn;
    checkServiceRole(engine, roleArn);
    return deployerOf({ roleArn, caller: callerOf(call) });
  }

  function remove(input: DeleteStackInput, call: Call): void {
    const { region } = call;
    const { StackName: name = '', RetainResources: retain } = input;
    const clientToken = readClientToken(input);
    checkName('stackName', name, { arnAllowed: true });
    const stack = engine.stacks.find(region, name);
    if (!stack || stack.status === 'DELETE_COMPLETE') return;
    const deployer = deployerFor(stack, input, call);
    refuseBootedStack(engine, call.services, stack);
    deleteStack(engine, stack, { retain, force: input.DeletionMode === 'FORCE_DELETE_STACK', clientToken, deployer });
  }

  function cancel(input: CancelUpdateStackInput, call: Call): void {
    cancelUpdate(engine, findStack(engine, call, input.StackName, MISSING.bracketed), readClientToken(input));
  }

  function continueRollback(input: ContinueUpdateRollbackInput, call: Call): object {
    const stack = findStack(engine, call, input.StackName, MISSING.bracketed);
    const deployer = deployerFor(stack, input, call);
    continueUpdateRollback(engine, stack, {
      deployer,
      clientToken: readClientToken(input),
      skip: input.ResourcesToSkip,
    });
    return {};
  }

  function rollBack(input: RollbackStackInput, call: Call): { StackId: string } {
    const stack = findStack(engine, call, input.StackName, MISSING.bracketed);
    const deployer = deployerFor(stack, input, call);
    rollBackStack(engine, stack, {
      deployer,
      clientToken: readClientToken(input),
      retainExceptOnCreate: input.RetainExceptOnCreate,
    });
    return { StackId: stack.id };
  }

  function protect(input: UpdateTerminationProtectionInput, call: Call): { StackId: string } {
    const stack = findStack(engine, call, input.StackName, MISSING.bracketed);
    if (stack.parent) throw validationError('Termination protection cannot be updated on nested stacks');
    if (stack.status === 'DELETE_IN_PROGRESS' || stack.status === 'DELETE_COMPLETE') {
      throw validationError(`Termination protection cannot be updated on a stack in status ${stack.status}`);
    }
    engine.stacks.update(stack.id, { terminationProtection: input.EnableTerminationProtection ?? false });
    return { StackId: stack.id };
  }

  async function setPolicy(input: SetStackPolicyInput, call: Call): Promise<void> {
    const stack = findStack(engine, call, input.StackName, MISSING.bracketed);
    const policy = await readPolicy(engine, call, input.StackPolicyBody, input.StackPolicyURL);
    if (policy === undefined) throw validationError('Either StackPolicyURL or StackPolicyBody must be specified.');
    checkStackPolicy(policy);
    engine.stacks.update(stack.id, { policy });
  }

  const ofStack = onStack(engine);
  return [
    action(CreateStack$, create, ofStack),
    action(UpdateStack$, update, ofStack),
    action(DeleteStack$, remove, ofStack),
    action(CancelUpdateStack$, cancel, ofStack),
    action(ContinueUpdateRollback$, continueRollback, ofStack),
    action(RollbackStack$, rollBack, ofStack),
    action(UpdateTerminationProtection$, protect, ofStack),
    action(SetStackPolicy$, setPolicy, ofStack),
  ];
}
