import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type Attributes, type Resource, ResourceFailure, type Tag } from '../../../engine/contract.ts';
import { parseJsonObject } from '../../../lib/json-text.ts';
import type { Handler } from '../../common/resources/handler.ts';
import type { Secret } from '../model.ts';
import { type PasswordRules, randomPassword } from '../passwords.ts';
import { retag, type Secrets } from '../secrets.ts';
import { addVersion } from '../versions.ts';

interface Properties {
  Name?: string;
  Description?: string;
  KmsKeyId?: string;
  SecretString?: string;
  GenerateSecretString?: PasswordRules & { SecretStringTemplate?: string; GenerateStringKey?: string };
  ReplicaRegions?: unknown[];
  Tags?: Tag[];
}

/** A generated name leaves the stack's out, as on AWS. */
export function secretName(resource: Resource<{ Name?: string }>): string {
  return resource.properties.Name ?? `${resource.logicalId}-${resource.generateName(128).split('-').pop()}`;
}

export const secret: Handler<Properties> = {
  nameProperty: 'Name',
  secretProperties: ['SecretString'],

  create(resource, { secrets }) {
    if (resource.physicalId !== undefined) return { Id: resource.physicalId };
    const draft = secrets.draft(resource.stack.region, secretName(resource));
    const attributes = save(resource, secrets, draft, valueOf(resource.properties));
    resource.identify(draft.arn);
    return attributes;
  },

  update(resource, { secrets }, previous) {
    const { SecretString, GenerateSecretString } = resource.properties;
    // A new description must not change the password.
    const same =
      SecretString === previous.SecretString && isDeepStrictEqual(GenerateSecretString, previous.GenerateSecretString);
    const value = same || resource.checkpoint.saved ? undefined : valueOf(resource.properties);
    const attributes = save(resource, secrets, secrets.getActive(resource.stack.region, resource.physicalId), value);
    resource.saveCheckpoint({ saved: true });
    return attributes;
  },

  // CloudFormation gives no recovery window.
  delete(resource, { secrets }) {
    const existing = secrets.find(resource.stack.region, resource.physicalId);
    if (existing) secrets.destroy(existing);
  },
};

function save(resource: Resource<Properties>, secrets: Secrets, base: Secret, text: string | undefined): Attributes {
  const { Description, KmsKeyId, ReplicaRegions, Tags = [] } = resource.properties;
  if (ReplicaRegions?.length) {
    const message = 'The secret is not copied to other regions.';
    resource.notice({ kind: 'ignored-property', message, path: ['Properties', 'ReplicaRegions'] });
  }
  const changed: Secret = { ...base, description: Description, kmsKeyId: KmsKeyId, tags: [] };
  retag(changed, { add: [...resource.stackTags, ...Tags] });
  if (text !== undefined) addVersion(changed, randomUUID(), { text });
  secrets.save(changed);
  return { Id: changed.arn };
}

function valueOf({ SecretString, GenerateSecretString }: Properties): string | undefined {
  if (!GenerateSecretString) return SecretString;
  const refuse = (reason: string): never => {
    throw new ResourceFailure(reason, { path: ['Properties', 'GenerateSecretString'] });
  };
  if (SecretString !== undefined) refuse('Can only specify either SecretString or GenerateSecretString.');
  const { SecretStringTemplate, GenerateStringKey } = GenerateSecretString;
  const password = randomPassword(GenerateSecretString);
  if (SecretStringTemplate === undefined && GenerateStringKey === undefined) return password;
  if (SecretStringTemplate === undefined || GenerateStringKey === undefined) {
    return refuse('SecretStringTemplate and GenerateStringKey must both be set or removed.');
  }
  const template = parseJsonObject(SecretStringTemplate);
  if (!template) return refuse('Failed to parse SecretStringTemplate as JSON.');
  return JSON.stringify({ ...template, [GenerateStringKey]: password });
}
