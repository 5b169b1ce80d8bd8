import { randomUUID } from 'node:crypto';
import * as sdk from '@aws-sdk/client-secrets-manager';
import type { Call } from '../../../api/call.ts';
import { action, defineApi } from '../../../api/service-api.ts';
import { ApiError } from '../../../lib/api-error.ts';
import { rememberGuestSecret } from '../../common/guest-secrets.ts';
import { invalidParameter, printedValueOf, type Secret, type SecretVersion } from '../model.ts';
import { setResourcePolicy } from '../resource-policy.ts';
import { retag } from '../secrets.ts';
import { addVersion, restage } from '../versions.ts';
import { authorizeKey, type OfSecret, onSecret } from './authorization.ts';
import { identify, readActions } from './reads.ts';

/** Adds the value that a request carries, if it carries one. */
function addGivenValue(
  secret: Secret,
  input: Omit<sdk.PutSecretValueRequest, 'SecretId'>,
  call: Call,
): SecretVersion | undefined {
  const { SecretString: text, SecretBinary: bytes, ClientRequestToken = randomUUID(), VersionStages } = input;
  if (text !== undefined && bytes) {
    throw invalidParameter(
      "You can't specify both a binary secret value and a string secret value in the same secret.",
    );
  }
  const value = text === undefined ? bytes && { binary: Buffer.from(bytes).toString('base64') } : { text };
  if (!value) return undefined;
  authorizeKey(call, secret, 'encrypt');
  const version = addVersion(secret, ClientRequestToken, value, VersionStages);
  rememberGuestSecret(call, printedValueOf(version));
  return version;
}

/** A handler that changes the secret which the request names. Nothing is saved if `change` throws. */
function changing<Input extends OfSecret>(
  change: (secret: Secret, input: Input, call: Call) => object | void,
): (input: Input, call: Call) => object {
  return (input, call) => {
    const { secrets } = call.services;
    const secret = secrets.getActive(call.region, input.SecretId!);
    const result = change(secret, input, call) ?? {};
    secrets.save(secret);
    return { ...identify(secret), ...result };
  };
}

function createSecret(input: sdk.CreateSecretRequest, call: Call): sdk.CreateSecretResponse {
  const { region } = call;
  const { secrets } = call.services;
  if (input.AddReplicaRegions?.length)
    throw invalidParameter('Replication of secrets is not implemented by Stackyard.');
  const existing = secrets.find(region, input.Name!);
  // A client that did not hear the answer sends the same token again.
  const isRetry = existing && !existing.deletion && existing.versions.some(({ id }) => id === input.ClientRequestToken);
  const secret = isRetry
    ? existing
    : { ...secrets.draft(region, input.Name!), description: input.Description, kmsKeyId: input.KmsKeyId };
  retag(secret, { add: input.Tags });
  const version = addGivenValue(secret, input, call);
  secrets.save(secret);
  return { ...identify(secret), VersionId: version?.id };
}

function putSecretValue(secret: Secret, input: sdk.PutSecretValueRequest, call: Call): sdk.PutSecretValueResponse {
  const version = addGivenValue(secret, input, call);
  if (!version) throw new ApiError('InvalidRequestException', 'You must provide either SecretString or SecretBinary.');
  return { VersionId: version.id, VersionStages: version.stages };
}

function updateSecret(secret: Secret, input: sdk.UpdateSecretRequest, call: Call): sdk.UpdateSecretResponse {
  secret.description = input.Description ?? secret.description;
  secret.kmsKeyId = (input.KmsKeyId ?? secret.kmsKeyId) || undefined;
  return { VersionId: addGivenValue(secret, input, call)?.id };
}

function updateStage(secret: Secret, input: sdk.UpdateSecretVersionStageRequest): void {
  restage(secret, input.VersionStage!, { from: input.RemoveFromVersionId, to: input.MoveToVersionId });
}

function deleteSecret(
  input: sdk.DeleteSecretRequest,
  { region, services: { secrets } }: Call,
): sdk.DeleteSecretResponse {
  const { SecretId = '', RecoveryWindowInDays } = input;
  if (!input.ForceDeleteWithoutRecovery) {
    const secret = secrets.get(region, SecretId);
    return { ...identify(secret), DeletionDate: new Date(secrets.scheduleDeletion(secret, RecoveryWindowInDays)) };
  }
  if (RecoveryWindowInDays !== undefined) {
    throw invalidParameter("You can't use ForceDeleteWithoutRecovery in conjunction with RecoveryWindowInDays.");
  }
  // Forcing the deletion of a secret that does not exist succeeds.
  const secret = secrets.find(region, SecretId);
  if (secret) secrets.destroy(secret);
  return { ARN: secret?.arn ?? SecretId, Name: secret?.name ?? SecretId, DeletionDate: new Date() };
}

function restoreSecret(
  { SecretId }: sdk.RestoreSecretRequest,
  { region, services: { secrets } }: Call,
): sdk.RestoreSecretResponse {
  const secret = secrets.get(region, SecretId!);
  secrets.save({ ...secret, deletion: undefined });
  return identify(secret);
}

const changeTags = changing((secret, input: OfSecret & { Tags?: sdk.Tag[]; TagKeys?: string[] }) =>
  retag(secret, { add: input.Tags, remove: input.TagKeys }),
);

const changePolicy = changing((secret, input: OfSecret & Partial<sdk.PutResourcePolicyRequest>) =>
  setResourcePolicy(secret, input.ResourcePolicy, input.BlockPublicPolicy),
);

export const secretsApi = defineApi({
  name: 'secretsmanager',
  protocol: 'json-1.1',
  version: '2017-10-17',
  actions: [
    ...readActions,
    action(sdk.CreateSecret$, createSecret, {
      resources: (input, { region, services }) => [services.secrets.newArn(region, input.Name!)],
    }),
    action(sdk.PutSecretValue$, changing(putSecretValue), onSecret),
    action(sdk.UpdateSecret$, changing(updateSecret), onSecret),
    action(sdk.UpdateSecretVersionStage$, changing(updateStage), onSecret),
    action(sdk.DeleteSecret$, deleteSecret, onSecret),
    action(sdk.RestoreSecret$, restoreSecret, onSecret),
    action(sdk.TagResource$, changeTags, onSecret),
    action(sdk.UntagResource$, changeTags, onSecret),
    action(sdk.PutResourcePolicy$, changePolicy, onSecret),
    action(sdk.DeleteResourcePolicy$, changePolicy, onSecret),
  ],
});
