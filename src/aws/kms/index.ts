import type { Service } from '../service.ts';
import { Kms } from './kms.ts';
import { alias, key } from './resources.ts';

export const kmsService: Service<{ kms: Kms }> = {
  name: 'kms',
  create: ({ store, accountId }) => ({ kms: new Kms(store, accountId) }),
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./permissions.ts')).permissions,
  types: { 'AWS::KMS::Alias': alias, 'AWS::KMS::Key': key },
};
