import { type Attributes, type Resource, ResourceFailure } from '../../engine/contract.ts';
import { ApiError } from '../../lib/api-error.ts';
import type { JsonObject } from '../../lib/json.ts';
import { jsonText } from '../../lib/json-text.ts';
import type { Handler } from '../common/resources/handler.ts';
import type { Services } from '../services.ts';
import { parseKeyName, whyUnusable } from './kms.ts';
import { checkKeyPolicy } from './policy.ts';

export interface KeyProperties {
  KeyPolicy?: JsonObject | string;
  BypassPolicyLockoutSafetyCheck?: boolean;
  Description?: string;
  Enabled?: boolean;
  EnableKeyRotation?: boolean;
  KeySpec?: string;
  MultiRegion?: boolean;
}

export interface AliasProperties {
  AliasName: string;
  TargetKeyId: string;
}

function saveKey(resource: Resource<KeyProperties>, { kms }: Services): Attributes {
  const { properties, stack, token } = resource;
  const { KeyPolicy, Enabled = true, KeySpec = 'SYMMETRIC_DEFAULT' } = properties;
  const id = resource.physicalId ?? (properties.MultiRegion ? `mrk-${token.replaceAll('-', '')}` : token);
  const draft = kms.keys.get(stack.region, id) ?? kms.draft(stack.region, id);
  const policy = KeyPolicy === undefined ? draft.policy : jsonText(KeyPolicy);
  const key = { ...draft, policy, enabled: Enabled, isSymmetric: KeySpec === 'SYMMETRIC_DEFAULT' };
  checkKeyPolicy(key, properties.BypassPolicyLockoutSafetyCheck);
  kms.keys.put(stack.region, id, key);
  return { KeyId: resource.identify(id), Arn: key.arn };
}

export const key: Handler<KeyProperties> = {
  create: saveKey,
  update: saveKey,
  // On AWS a key waits a week or more for its deletion, and cannot be used meanwhile.
  delete: ({ stack, physicalId }, { kms }) => kms.keys.delete(stack.region, physicalId),
};

function saveAlias(resource: Resource<AliasProperties>, { kms }: Services): Attributes {
  const { region } = resource.stack;
  const { AliasName, TargetKeyId } = resource.properties;
  if (AliasName.startsWith('alias/aws/')) {
    throw new ApiError('NotAuthorizedException', 'Aliases that begin with alias/aws/ are reserved.');
  }
  if (!resource.physicalId && kms.aliases.get(region, AliasName)) {
    throw new ResourceFailure(`${AliasName} already exists`, { path: ['Properties', 'AliasName'] });
  }
  const { id } = parseKeyName(TargetKeyId);
  if (id.startsWith('alias/')) throw new ApiError('ValidationException', 'Aliases must refer to keys. Not aliases');
  if (!kms.find(region, TargetKeyId)) {
    const explanation = whyUnusable(undefined, region, TargetKeyId);
    throw new ApiError('NotFoundException', `Key '${TargetKeyId}' does not exist`, { explanation });
  }
  // Format 1 only recorded its keys.
  if (!kms.keys.get(region, id)) kms.keys.put(region, id, { ...kms.draft(region, id), isGiven: true });
  kms.aliases.put(region, resource.identify(AliasName), id);
  return {};
}

export const alias: Handler<AliasProperties> = {
  nameProperty: 'AliasName',
  create: saveAlias,
  update: saveAlias,
  delete: ({ stack, physicalId }, { kms }) => kms.aliases.delete(stack.region, physicalId),
};
