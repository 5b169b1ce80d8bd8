import { isAllowed } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { INVALID, type LogGroup } from '../logs.ts';

export interface Named {
  logGroupName?: string;
  /** A name or an ARN. */
  logGroupIdentifier?: string;
  resourceArn?: string;
  logStreamName?: string;
}

function groupName({ logGroupName, logGroupIdentifier, resourceArn }: Named): string {
  const name = logGroupName ?? (logGroupIdentifier ?? resourceArn)?.replace(/^arn:.*?:log-group:([^:]*).*/, '$1');
  if (name === undefined) throw new ApiError(INVALID, 'Either logGroupName or logGroupIdentifier must be specified.');
  return name;
}

export function groupOf(input: Named, { region, services }: Call): LogGroup {
  return services.logs.getGroup(region, groupName(input));
}

/** Declares an action on a group or a stream. A policy may name a group with or without the `:*` that covers its streams. */
export function groupAction<Input extends Named, Output>(
  schema: Action['schema'],
  handle: (input: Input, call: Call) => Output,
): Action<Input> {
  return action(schema, handle, {
    resources(input, call) {
      const group = call.services.logs.groupArn(call.region, groupName(input));
      const isEnough = !input.logStreamName && isAllowed(call, { action: `logs:${schema[2]}`, resource: group });
      return [isEnough ? group : `${group}:log-stream:${input.logStreamName ?? ''}`];
    },
  });
}
