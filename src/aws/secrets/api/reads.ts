import * as sdk from '@aws-sdk/client-secrets-manager';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { pageByKey } from '../../../api/wire/paging.ts';
import { rememberGuestSecret } from '../../common/guest-secrets.ts';
import { printedValueOf, type Secret } from '../model.ts';
import { randomPassword } from '../passwords.ts';
import { chooseVersion } from '../versions.ts';
import { authorizeKey, onSecret } from './authorization.ts';

const FIELDS: Record<string, (secret: Secret) => string[]> = {
  name: ({ name }) => [name],
  description: ({ description }) => (description ? [description] : []),
  'tag-key': ({ tags }) => tags.map((tag) => tag.Key),
  'tag-value': ({ tags }) => tags.map((tag) => tag.Value),
  'primary-region': () => [],
  'owning-service': () => [],
  all: ({ name, description = '', tags }) =>
    [name, description, ...tags.flatMap((tag) => [tag.Key, tag.Value])].flatMap((text) => [text, ...text.split(/\W+/)]),
};

export function identify({ arn, name }: Secret): { ARN: string; Name: string } {
  return { ARN: arn, Name: name };
}

function describe(secret: Secret): sdk.DescribeSecretResponse & sdk.SecretListEntry {
  const staged = secret.versions.filter((version) => version.stages.length > 0);
  const stages =
    staged.length > 0 ? Object.fromEntries(staged.map((version) => [version.id, version.stages])) : undefined;
  return {
    ...identify(secret),
    Description: secret.description,
    KmsKeyId: secret.kmsKeyId,
    Tags: secret.tags.length > 0 ? secret.tags : undefined,
    CreatedDate: new Date(secret.createdAt),
    LastChangedDate: new Date(secret.changedAt),
    DeletedDate: secret.deletion && new Date(secret.deletion.requestedAt),
    VersionIdsToStages: stages,
    SecretVersionsToStages: stages,
  };
}

/** Values are prefixes, of which one must match; none that starts with `!` may. */
function matches(secret: Secret, { Key = 'all', Values = [] }: sdk.Filter): boolean {
  const fold = (text: string): string => (Key === 'all' || Key === 'description' ? text.toLowerCase() : text);
  const has = (prefix: string): boolean => FIELDS[Key]!(secret).some((text) => fold(text).startsWith(fold(prefix)));
  const wanted = Values.filter((value) => !value.startsWith('!'));
  return (
    (wanted.length === 0 || wanted.some(has)) && !Values.some((value) => value.startsWith('!') && has(value.slice(1)))
  );
}

function page<T extends { createdAt: number }>(
  all: T[],
  idOf: (item: T) => string,
  input: { MaxResults?: number; NextToken?: string; SortOrder?: string },
): { items: T[]; token: string | undefined } {
  const rank = ({ createdAt }: T): number =>
    input.SortOrder === 'desc' ? Number.MAX_SAFE_INTEGER - createdAt : createdAt;
  const request = { token: input.NextToken, size: input.MaxResults ?? 100, invalidToken: 'InvalidNextTokenException' };
  return pageByKey(all, (item) => `${rank(item)} ${idOf(item)}`, request);
}

function getSecretValue(input: sdk.GetSecretValueRequest, call: Call): sdk.GetSecretValueResponse {
  const secret = call.services.secrets.getActive(call.region, input.SecretId!);
  const version = chooseVersion(secret, { versionId: input.VersionId, versionStage: input.VersionStage });
  authorizeKey(call, secret, 'decrypt');
  rememberGuestSecret(call, printedValueOf(version));
  return {
    ...identify(secret),
    VersionId: version.id,
    VersionStages: version.stages.length > 0 ? version.stages : undefined,
    SecretString: version.text,
    SecretBinary: version.binary === undefined ? undefined : Buffer.from(version.binary, 'base64'),
    CreatedDate: new Date(version.createdAt),
  };
}

function describeSecret(
  { SecretId }: sdk.DescribeSecretRequest,
  { region, services }: Call,
): sdk.DescribeSecretResponse {
  return describe(services.secrets.get(region, SecretId!));
}

function listSecrets(input: sdk.ListSecretsRequest, { region, services }: Call): sdk.ListSecretsResponse {
  const { Filters = [], IncludePlannedDeletion } = input;
  const secrets = services.secrets
    .list(region)
    .filter(
      (secret) => (IncludePlannedDeletion || !secret.deletion) && Filters.every((filter) => matches(secret, filter)),
    );
  const { items, token } = page(secrets, (secret) => secret.name, input);
  return { SecretList: items.map(describe), NextToken: token };
}

function listVersions(
  input: sdk.ListSecretVersionIdsRequest,
  { region, services }: Call,
): sdk.ListSecretVersionIdsResponse {
  const secret = services.secrets.get(region, input.SecretId!);
  const versions = secret.versions.filter((version) => input.IncludeDeprecated || version.stages.length > 0);
  const { items, token } = page(versions, (version) => version.id, input);
  const Versions = items.map(({ id, stages, createdAt }) => ({
    VersionId: id,
    VersionStages: stages.length > 0 ? stages : undefined,
    CreatedDate: new Date(createdAt),
    KmsKeyIds: [secret.kmsKeyId ?? 'DefaultEncryptionKey'],
  }));
  return { ...identify(secret), Versions, NextToken: token };
}

function getResourcePolicy(
  { SecretId }: sdk.GetResourcePolicyRequest,
  { region, services }: Call,
): sdk.GetResourcePolicyResponse {
  const secret = services.secrets.getActive(region, SecretId!);
  return { ...identify(secret), ResourcePolicy: secret.resourcePolicy };
}

function getRandomPassword(input: sdk.GetRandomPasswordRequest, call: Call): sdk.GetRandomPasswordResponse {
  const password = randomPassword(input);
  rememberGuestSecret(call, password);
  return { RandomPassword: password };
}

export const readActions = [
  action(sdk.GetSecretValue$, getSecretValue, onSecret),
  action(sdk.DescribeSecret$, describeSecret, onSecret),
  action(sdk.ListSecrets$, listSecrets),
  action(sdk.ListSecretVersionIds$, listVersions, onSecret),
  action(sdk.GetResourcePolicy$, getResourcePolicy, onSecret),
  action(sdk.GetRandomPassword$, getRandomPassword),
];
