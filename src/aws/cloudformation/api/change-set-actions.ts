import {
  type Capability,
  CreateChangeSet$,
  type CreateChangeSetInput,
  type CreateChangeSetOutput,
  DeleteChangeSet$,
  type DeleteChangeSetInput,
  DescribeChangeSet$,
  type DescribeChangeSetInput,
  type DescribeChangeSetOutput,
  ExecuteChangeSet$,
  type ExecuteChangeSetInput,
  ListChangeSets$,
  type ListChangeSetsInput,
  type ListChangeSetsOutput,
} from '@aws-sdk/client-cloudformation';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import {
  createChangeSet,
  deleteChangeSet,
  executeChangeSet,
  wasExecuted,
} from '../../../engine/actions/change-sets.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { ChangeSet } from '../../../engine/state/change-set-store.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import { regionOfArn } from '../../../lib/regions.ts';
import { refuseOtherBootMode } from '../boot-mode.ts';
import { changeSetSummaryShape, changesShape, incompleteValuesWarning } from './change-shapes.ts';
import { checkName, findStack, MISSING, onStack } from './find-stack.ts';
import { page } from './paging.ts';
import { callerOf, checkLength, definitionRequest, readClientToken } from './requests.ts';
import { parametersShape, unlessEmpty } from './shapes.ts';

interface ChangeSetAddress {
  StackName?: string;
  ChangeSetName?: string;
}

function lookUp(
  engine: Engine,
  call: Call,
  { StackName, ChangeSetName = '' }: ChangeSetAddress,
): ChangeSet | undefined {
  if (ChangeSetName.startsWith('arn:')) {
    return regionOfArn(ChangeSetName) === call.region ? engine.changeSets.get(ChangeSetName) : undefined;
  }
  if (!StackName) throw validationError('StackName must be specified if ChangeSetName is not specified as an ARN.');
  return engine.changeSets.named(findStack(engine, call, StackName, MISSING.bracketed).id, ChangeSetName);
}

export function findChangeSet(engine: Engine, call: Call, address: ChangeSetAddress): ChangeSet {
  const changeSet = lookUp(engine, call, address);
  if (changeSet) return changeSet;
  throw new ApiError('ChangeSetNotFound', `ChangeSet [${address.ChangeSetName}] does not exist`, { status: 404 });
}

export function changeSetActions(engine: Engine): Action[] {
  async function create(input: CreateChangeSetInput, call: Call): Promise<CreateChangeSetOutput> {
    const { region } = call;
    const { StackName: stackName = '', ChangeSetName: name = '', ChangeSetType: type = 'UPDATE' } = input;
    checkName('stackName', stackName, { arnAllowed: true });
    checkName('changeSetName', name, { arnAllowed: false });
    if (input.Description !== undefined) checkLength('description', input.Description, 1024);
    if (type === 'IMPORT') throw validationError('Importing resources is not implemented by Stackyard.');
    if (type === 'UPDATE' && input.OnStackFailure === 'DELETE') {
      throw validationError('OnStackFailure DELETE is only valid for change sets of type CREATE');
    }
    const changeSet = await createChangeSet(engine, {
      region,
      stackName,
      name,
      type,
      definition: await definitionRequest(engine, call, input, engine.stacks.find(region, stackName)?.definition),
      description: input.Description,
      includeNestedStacks: input.IncludeNestedStacks ?? false,
      onStackFailure: input.OnStackFailure,
      clientToken: input.ClientToken,
    });
    return { Id: changeSet.id, StackId: changeSet.stackId };
  }

  function describe(input: DescribeChangeSetInput, call: Call): DescribeChangeSetOutput {
    const changeSet = findChangeSet(engine, call, input);
    const { definition } = changeSet;
    const mask = input.IncludePropertyValues ? engine.redactor.maskerFor(changeSet.stackId) : undefined;
    return {
      ...changeSetSummaryShape(changeSet),
      StatusReason: changeSet.statusReason ?? (mask && incompleteValuesWarning(changeSet, mask)),
      Parameters: parametersShape(definition),
      NotificationARNs: definition.notificationArns,
      RollbackConfiguration: definition.rollbackConfiguration ?? {},
      Capabilities: definition.capabilities as Capability[],
      Tags: unlessEmpty(definition.tags),
      Changes: changesShape(changeSet.changes, mask),
      OnStackFailure: changeSet.onStackFailure,
    };
  }

  function execute(input: ExecuteChangeSetInput, call: Call): object {
    const changeSet = findChangeSet(engine, call, input);
    refuseOtherBootMode(engine, call.services, engine.stacks.get(changeSet.stackId));
    executeChangeSet(engine, changeSet, {
      disableRollback: input.DisableRollback,
      retainExceptOnCreate: input.RetainExceptOnCreate,
      clientToken: readClientToken(input),
      caller: callerOf(call),
    });
    return {};
  }

  function remove(input: DeleteChangeSetInput, call: Call): object {
    const changeSet = lookUp(engine, call, input);
    if (changeSet) deleteChangeSet(engine, changeSet);
    return {};
  }

  function list({ StackName, NextToken }: ListChangeSetsInput, call: Call): ListChangeSetsOutput {
    const stack = findStack(engine, call, StackName, MISSING.bracketed);
    const { items, ...more } = page(
      engine.changeSets.list(stack.id).filter((each) => !wasExecuted(each)),
      NextToken,
    );
    return { Summaries: items.map(changeSetSummaryShape), ...more };
  }

  const ofStack = onStack(engine);
  return [
    action(CreateChangeSet$, create, ofStack),
    action(DescribeChangeSet$, describe, ofStack),
    action(ExecuteChangeSet$, execute, ofStack),
    action(DeleteChangeSet$, remove, ofStack),
    action(ListChangeSets$, list, ofStack),
  ];
}
