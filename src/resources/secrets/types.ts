import type { Handlers } from '../handler.ts';
import { secret } from './secret.ts';

export const secretsTypes: Handlers = { 'AWS::SecretsManager::Secret': secret };
