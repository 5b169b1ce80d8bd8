import type * as sdk from '@aws-sdk/client-lambda';
import { authorize } from '../../../api/auth/authorize.ts';
import type { Call } from '../../../api/call.ts';
import { type Action, type ActionOptions, action } from '../../../api/service-api.ts';
import { pageByKey } from '../../../api/wire/paging.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import { bucketArn } from '../../s3/buckets.ts';
import type { ArchiveSource } from '../archives.ts';
import { type Code, LATEST, type Target } from '../model.ts';
import { policyOf } from '../permissions.ts';

export interface Named {
  FunctionName?: string;
  Qualifier?: string;
  /** The tagging actions call the function's ARN this. */
  Resource?: string;
}

const nameIn = ({ FunctionName, Resource }: Named): string => FunctionName ?? Resource ?? '';

/** Declares an action on an existing function, or on one of its versions or aliases. */
export function functionAction<Input extends Named>(
  schema: Action['schema'],
  handle: (target: Target, input: Input, call: Call) => unknown,
  options: ActionOptions<Input> = {},
): Action<Input> {
  const functionsOf = ({ services }: Call) => services.lambda.functions;
  return action(
    schema,
    (input: Input, call) => handle(functionsOf(call).get(call.region, nameIn(input), input.Qualifier), input, call),
    {
      resources: (input, call) => [functionsOf(call).arnOf(call.region, nameIn(input), input.Qualifier)],
      resourcePolicy(input, call) {
        const target = functionsOf(call).find(call.region, nameIn(input), input.Qualifier);
        return target && policyOf(target);
      },
      ...options,
    },
  );
}

/** Lambda reads code with the permissions of its caller. */
export function authorizeCodeRead(call: Call, { S3Bucket, S3Key, S3ObjectVersion }: ArchiveSource): void {
  const bucket = call.services.s3.buckets.find(S3Bucket ?? '');
  if (!bucket) return;
  authorize(
    { ...call, request: { ...call.request, vpcEndpointId: undefined } },
    {
      action: S3ObjectVersion ? 's3:GetObjectVersion' : 's3:GetObject',
      resource: `${bucketArn(bucket)}/${S3Key}`,
      resourcePolicy: parseJsonObject(bucket.policy ?? ''),
    },
  );
}

export function page<T>(items: T[], keyOf: (item: T) => string, input: { Marker?: string; MaxItems?: number }) {
  const size = Math.min(input.MaxItems ?? 50, 50);
  return pageByKey(items, keyOf, { token: input.Marker, size, invalidToken: 'InvalidParameterValueException' });
}

export const timeOf = (time: number): string => new Date(time).toISOString().replace('Z', '+0000');

export function sizeAndDigestOf(code: Code | undefined): { CodeSize: number; CodeSha256?: string } {
  if (code?.kind === 'archive') return { CodeSize: code.bytes, CodeSha256: code.sha256 };
  return { CodeSize: code?.kind === 'inline' ? Buffer.byteLength(code.source) : 0 };
}

export function configurationOf({ fn, version }: Pick<Target, 'fn' | 'version'>): sdk.FunctionConfiguration {
  const { settings, code, layers } = version;
  return {
    Description: '',
    Architectures: ['x86_64'],
    EphemeralStorage: { Size: 512 },
    ...(settings as Omit<sdk.FunctionConfiguration, 'Layers'>),
    ...sizeAndDigestOf(code),
    FunctionName: fn.name,
    FunctionArn: version.version === LATEST ? fn.arn : `${fn.arn}:${version.version}`,
    Version: version.version,
    RevisionId: version.revisionId,
    LastModified: timeOf(version.modifiedAt),
    Layers: settings.Layers && layers.map(({ arn, code }) => ({ Arn: arn, CodeSize: sizeAndDigestOf(code).CodeSize })),
    LoggingConfig: { LogFormat: 'Text', LogGroup: settings.LoggingConfig?.LogGroup ?? `/aws/lambda/${fn.name}` },
    PackageType: code.kind === 'image' ? 'Image' : 'Zip',
    State: 'Active',
    LastUpdateStatus: 'Successful',
  };
}
