import type { Call } from '../../../api/call.ts';
import type { ActionOptions } from '../../../api/service-api.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Stack } from '../../../engine/state/records.ts';
import { ApiError, validationError } from '../../../lib/api-error.ts';
import { arn } from '../../../lib/regions.ts';
import { checkLimits } from '../../common/constraints.ts';

const NAME = '[a-zA-Z][-a-zA-Z0-9]*';
const NAME_OR_ARN = `${NAME}|arn:[-a-zA-Z0-9:/._+]*`;
const MAX_NAME_LENGTH = 128;

export function checkName(member: string, value: string, { arnAllowed }: { arnAllowed: boolean }): void {
  checkLimits('ValidationError', member, value, { pattern: arnAllowed ? NAME_OR_ARN : NAME });
  if (!value.startsWith('arn:')) checkLimits('ValidationError', member, value, { max: MAX_NAME_LENGTH });
}

/** AWS words a missing stack in three ways, and clients match on which. */
export const MISSING = {
  withId: (name: string): string => `Stack with id ${name} does not exist`,
  bracketed: (name: string): string => `Stack [${name}] does not exist`,
  quoted: (name: string): string => `Stack '${name}' does not exist`,
};

export function findStack(engine: Engine, call: Call, name = '', missing = MISSING.withId): Stack {
  checkName('stackName', name, { arnAllowed: true });
  const stack = engine.stacks.find(call.region, name);
  if (!stack) throw validationError(missing(name));
  const { caller } = call;
  if (caller.kind !== 'instance') return stack;
  const instance = call.services.ec2.instances.find(caller.instanceId);
  if (instance?.stackId === stack.id && instance.state !== 'terminated') return stack;
  throw new ApiError('AccessDenied', `Instance ${caller.instanceId} is not allowed to call this action for ${name}`, {
    status: 403,
    explanation: "An instance's identity is good for its own stack only.",
  });
}

/** Authorises an action against the stack that it acts on, which a change set's ARN decides if there is one. */
export function onStack(engine: Engine): ActionOptions<{ StackName?: string; ChangeSetName?: string }> {
  return {
    resources: ({ StackName: name, ChangeSetName }, { region }) => {
      const changeSet = ChangeSetName?.startsWith('arn:') ? engine.changeSets.get(ChangeSetName) : undefined;
      if (changeSet) return [changeSet.stackId];
      if (name === undefined) return [];
      if (name.startsWith('arn:')) return [name];
      const account = engine.environment.accountId;
      const anyOfThatName = arn({ service: 'cloudformation', region, account, resource: `stack/${name}/*` });
      return [engine.stacks.find(region, name)?.id ?? anyOfThatName];
    },
  };
}
