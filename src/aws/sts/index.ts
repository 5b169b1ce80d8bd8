import type { Service } from '../service.ts';

export const stsService: Service<object> = {
  name: 'sts',
  create: () => ({}),
  api: async () => (await import('./api/api.ts')).stsApi,
};
