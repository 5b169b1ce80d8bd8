import type { Service } from '../service.ts';
import { resourcePolicy } from './resources/resource-policy.ts';
import { secret } from './resources/secret.ts';
import { Secrets } from './secrets.ts';

export const secretsService: Service<{ secrets: Secrets }> = {
  name: 'secretsmanager',
  create: (context, { redactor }) => ({ secrets: new Secrets(context, redactor) }),
  api: async () => (await import('./api/api.ts')).secretsApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::SecretsManager::ResourcePolicy': resourcePolicy,
    'AWS::SecretsManager::Secret': secret,
  },
};
