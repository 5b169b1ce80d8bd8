import type { Handlers } from '../handler.ts';
import { resourcePolicy } from './resource-policy.ts';
import { secret } from './secret.ts';

export const secretsTypes: Handlers = {
  'AWS::SecretsManager::ResourcePolicy': resourcePolicy,
  'AWS::SecretsManager::Secret': secret,
};
