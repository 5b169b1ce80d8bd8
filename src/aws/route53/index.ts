import type { Service } from '../service.ts';
import { hostedZone } from './resources/hosted-zone.ts';
import { recordSet, recordSetGroup } from './resources/record-sets.ts';
import { Route53 } from './route53.ts';

export const route53Service: Service<{ route53: Route53 }> = {
  name: 'route53',
  create: (context, { ec2 }) => ({ route53: new Route53(context, ec2) }),
  api: async () => (await import('./api/api.ts')).route53Api,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::Route53::HostedZone': hostedZone,
    'AWS::Route53::RecordSet': recordSet,
    'AWS::Route53::RecordSetGroup': recordSetGroup,
  },
};
