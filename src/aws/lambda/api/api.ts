import * as sdk from '@aws-sdk/client-lambda';
import type { Call } from '../../../api/call.ts';
import { restJsonApi } from '../../../api/rest-json.ts';
import { ApiError, isOwnLimit } from '../../../lib/api-error.ts';
import { checkLimits } from '../../common/constraints.ts';
import { notFound } from '../errors.ts';
import type { Target } from '../model.ts';
import { policyOf, withoutPermission, withPermission } from '../permissions.ts';
import { functionAction } from './common.ts';
import { functionActions } from './functions.ts';
import { layerActions, versionActions } from './versions.ts';

/** Lambda's limit on a request that carries a zip file. */
const MAX_BODY_BYTES = 70_167_211;
const LOG_TAIL_BYTES = 4096;
const REFUSAL_STATUS: Record<string, number> = { AccessDeniedException: 403, TooManyRequestsException: 429 };

function notRun(reason: string): ApiError {
  const message = isOwnLimit(reason) ? reason : `Stackyard could not run the function. ${reason}`;
  return new ApiError('NotImplemented', message, { status: 501 });
}

function eventIn({ Payload = new Uint8Array() }: sdk.InvocationRequest): string {
  const text = Buffer.from(Payload).toString() || '{}';
  try {
    JSON.parse(text);
    return text;
  } catch {
    throw new ApiError('InvalidRequestContentException', 'Could not parse request body into json', {
      explanation: 'The AWS CLI takes --payload as base64, unless it is given --cli-binary-format raw-in-base64-out.',
    });
  }
}

async function invoke(target: Target, input: sdk.InvocationRequest, call: Call): Promise<sdk.InvocationResponse> {
  const { lambda } = call.services;
  const { InvocationType = 'RequestResponse', LogType } = input;
  checkLimits('ValidationException', 'invocationType', InvocationType, { oneOf: Object.values(sdk.InvocationType) });
  const parent = lambda.callerOf(call.request.instanceId);
  const request = {
    region: call.region,
    functionName: target.arn,
    payload: eventIn(input),
    origin: parent?.origin,
    parentId: parent?.requestId,
  };
  if (InvocationType === 'DryRun') return { StatusCode: 204 };
  const limit = lambda.whyNotRun(target);
  if (limit) throw notRun(limit);
  if (InvocationType === 'Event') {
    lambda.enqueue(request);
    return { StatusCode: 202 };
  }
  const { invocation, payload, log } = await lambda.invoke(request);
  const outcome = invocation.outcome!;
  if (outcome.kind === 'not-run') throw notRun(outcome.reason);
  if (outcome.kind === 'interrupted') throw notRun('It was deleted, or the server stopped, while it ran.');
  if (outcome.kind === 'refused') {
    throw new ApiError(outcome.code, outcome.message, { status: REFUSAL_STATUS[outcome.code] ?? 404 });
  }
  return {
    StatusCode: 200,
    ExecutedVersion: invocation.version,
    FunctionError: outcome.kind === 'returned' ? undefined : 'Unhandled',
    LogResult: LogType === 'Tail' ? Buffer.from(log).subarray(-LOG_TAIL_BYTES).toString('base64') : undefined,
    Payload: Buffer.from(payload),
  };
}

function addPermission(target: Target, input: sdk.AddPermissionRequest, { services }: Call): sdk.AddPermissionResponse {
  const { permissions } = services.lambda.functions.save(withPermission(target, input.StatementId!, input));
  return { Statement: JSON.stringify(permissions.at(-1)) };
}

function removePermission(target: Target, { StatementId }: sdk.RemovePermissionRequest, { services }: Call): void {
  const fn = withoutPermission(target, StatementId!);
  if (fn.permissions.length === target.fn.permissions.length) {
    throw notFound(`Statement ${StatementId} is not found in resource policy.`);
  }
  services.lambda.functions.save(fn);
}

function getPolicy(target: Target): sdk.GetPolicyResponse {
  const policy = policyOf(target);
  if (!policy) throw notFound('The resource you requested does not exist.');
  return { Policy: JSON.stringify(policy) };
}

export const lambdaApi = restJsonApi(
  'lambda',
  [
    functionAction(sdk.Invoke$, invoke, { policyAction: 'InvokeFunction' }),
    functionAction(sdk.AddPermission$, addPermission),
    functionAction(sdk.RemovePermission$, removePermission),
    functionAction(sdk.GetPolicy$, getPolicy),
    ...functionActions,
    ...versionActions,
    ...layerActions,
  ],
  MAX_BODY_BYTES,
);
