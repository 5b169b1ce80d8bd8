import type { Service } from '../service.ts';
import { Logs } from './logs.ts';
import { logGroup, logStream } from './resources/log-group.ts';

export const logsService: Service<{ logs: Logs }> = {
  name: 'logs',
  create: (context) => ({ logs: new Logs(context) }),
  api: async () => (await import('./api/api.ts')).logsApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::Logs::LogGroup': logGroup,
    'AWS::Logs::LogStream': logStream,
  },
};
