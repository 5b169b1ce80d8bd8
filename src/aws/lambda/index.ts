import type { Service } from '../service.ts';
import { Lambda } from './lambda.ts';
import { orRecorded } from './resources/formerly-recorded.ts';
import { lambdaFunction } from './resources/function.ts';
import { layerVersion } from './resources/layer-version.ts';
import { permission } from './resources/permission.ts';
import { alias, version } from './resources/version.ts';

export const lambdaService: Service<{ lambda: Lambda }> = {
  name: 'lambda',
  create: (context, services, machines) => ({ lambda: new Lambda(context, services, machines) }),
  start: ({ lambda }) => lambda.start(),
  close: ({ lambda }) => lambda.close(),
  api: async () => (await import('./api/api.ts')).lambdaApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::Lambda::Alias': orRecorded(alias),
    'AWS::Lambda::Function': lambdaFunction,
    'AWS::Lambda::LayerVersion': layerVersion,
    'AWS::Lambda::Permission': orRecorded(permission),
    'AWS::Lambda::Version': orRecorded(version),
  },
};
