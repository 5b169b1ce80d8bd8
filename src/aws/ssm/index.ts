import type { Service } from '../service.ts';
import { RunCommand } from './commands/run-command.ts';
import { association } from './resources/association.ts';
import { document } from './resources/document.ts';
import { parameter } from './resources/parameter.ts';
import { Ssm } from './ssm.ts';

export const ssmService: Service<{ ssm: Ssm; runCommand: RunCommand }> = {
  name: 'ssm',
  create: (context, services) => ({
    ssm: new Ssm(context, services.redactor),
    runCommand: new RunCommand(context, services),
  }),
  start: ({ runCommand }) => runCommand.start(),
  close: ({ runCommand }) => runCommand.close(),
  api: async () => (await import('./api/api.ts')).ssmApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::SSM::Association': association,
    'AWS::SSM::Document': document,
    'AWS::SSM::Parameter': parameter,
  },
};
