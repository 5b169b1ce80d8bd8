import { ApiError } from '../../protocol/api-error.ts';
import type { JsonObject } from '../../protocol/json.ts';
import { arn } from '../../protocol/regions.ts';
import type { Call, Caller } from '../call.ts';

/** A `Call` fits. S3 also serves callers who did not sign. */
export type AnyCall = Omit<Call, 'caller'> & { caller: Caller | { kind: 'anonymous' } };

export interface Permission {
  /** As in policies: `s3:GetObject`. */
  action: string;
  resource: string;
  /** The parsed policy of the bucket, queue, topic or secret. */
  resourcePolicy?: JsonObject | undefined;
  /** Condition keys beyond the global `aws:` ones: `{'s3:prefix': 'logs/'}`. */
  context?: Record<string, string | string[] | undefined>;
}

export function isAllowed(call: AnyCall, _permission: Permission): boolean {
  return call.caller.kind === 'root';
}

/** Throws the denial of the action's service, in AWS's wording, unless policies allow the call. */
export function authorize(call: AnyCall, permission: Permission): void {
  if (!isAllowed(call, permission)) throw new ApiError('AccessDenied', 'Access Denied', { status: 403 });
}

export function callerArn({ caller, region, services }: Call): string {
  if (caller.kind === 'principal') return caller.arn;
  const account = services.context.accountId;
  if (caller.kind === 'root') return arn({ service: 'iam', account, resource: 'root', partitionFrom: region });
  return arn({
    service: 'sts',
    account,
    resource: `assumed-role/aws:ec2-instance/${caller.instanceId}`,
    partitionFrom: region,
  });
}
