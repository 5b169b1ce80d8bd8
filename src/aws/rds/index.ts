import type { Service } from '../service.ts';
import { Rds } from './rds.ts';
import { dbInstance } from './resources/db-instance.ts';
import { dbParameterGroup } from './resources/db-parameter-group.ts';
import { dbSecurityGroup, dbSecurityGroupIngress } from './resources/db-security-group.ts';
import { dbSubnetGroup } from './resources/db-subnet-group.ts';

export const rdsService: Service<{ rds: Rds }> = {
  name: 'rds',
  create: (context, { ec2, secrets }) => ({ rds: new Rds(context, ec2, secrets) }),
  start: ({ rds }) => rds.start(),
  close: ({ rds }) => rds.servers.close(),
  api: async () => (await import('./api/api.ts')).rdsApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::RDS::DBInstance': dbInstance,
    'AWS::RDS::DBParameterGroup': dbParameterGroup,
    'AWS::RDS::DBSecurityGroup': dbSecurityGroup,
    'AWS::RDS::DBSecurityGroupIngress': dbSecurityGroupIngress,
    'AWS::RDS::DBSubnetGroup': dbSubnetGroup,
  },
};
