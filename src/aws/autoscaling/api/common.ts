import type { StaticOperationSchema } from '@smithy/types';
import type { Call } from '../../../api/call.ts';
import { type Action, type ActionOptions, action } from '../../../api/service-api.ts';
import { pageByKey } from '../../../api/wire/paging.ts';
import { validationError } from '../../../lib/api-error.ts';
import { checkLimits } from '../../common/constraints.ts';
import { tagConditionKeys } from '../../common/tags.ts';
import type { Group } from '../group.ts';

// These helpers find, authorise and page groups for all of Auto Scaling's actions.

export function groupNamed({ AutoScalingGroupName }: { AutoScalingGroupName?: string }, call: Call): Group {
  return call.services.autoScaling.groups.get(call.region, AutoScalingGroupName);
}

/** Authorises an action against the groups that it changes, by their ARNs and their tags. */
export function onGroups<Input>(groupsOf: (input: Input, call: Call) => Group[]): ActionOptions<Input> {
  return {
    resources: (input, call) => groupsOf(input, call).map(({ record }) => record.arn),
    context: (input, call, arn) => {
      const tags = groupsOf(input, call).find(({ record }) => record.arn === arn)?.record.tags;
      return tagConditionKeys(tags, 'autoscaling:ResourceTag', 'aws:ResourceTag');
    },
  };
}

/** Declares an action that changes one group. */
export function groupAction<Input, Output = void>(
  schema: StaticOperationSchema,
  groupOf: (input: Input, call: Call) => Group,
  handle: (input: Input, group: Group, call: Call) => Output,
): Action<Input> {
  const run = (input: Input, call: Call): Output => {
    const group = groupOf(input, call);
    if (group.record.deleting) throw validationError(`AutoScalingGroup ${group.record.name} is pending delete.`);
    return handle(input, group, call);
  };
  return action(
    schema,
    run,
    onGroups((input: Input, call) => [groupOf(input, call)]),
  );
}

export function page<T>(
  items: T[],
  keyOf: (item: T) => string,
  { NextToken: token, MaxRecords: size = 50 }: { NextToken?: string; MaxRecords?: number },
): { items: T[]; NextToken?: string } {
  checkLimits('ValidationError', 'maxRecords', size, { min: 1, max: 100 });
  const found = pageByKey(items, keyOf, { token, size, invalidToken: 'InvalidNextToken' });
  return { items: found.items, NextToken: found.token };
}

/** Says whether a Describe call asks for one of the candidates. A call that names nothing asks for everything. */
export function isAmong(names: string[] | undefined, ...candidates: string[]): boolean {
  return !names?.length || candidates.some((name) => names.includes(name));
}
