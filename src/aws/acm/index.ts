import type { Service } from '../service.ts';
import { Acm } from './acm.ts';
import { certificate } from './certificate.ts';

export const acmService: Service<{ acm: Acm }> = {
  name: 'acm',
  create: ({ store }) => ({ acm: new Acm(store) }),
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./permissions.ts')).permissions,
  types: { 'AWS::CertificateManager::Certificate': certificate },
};
