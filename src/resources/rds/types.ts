import type { Handlers } from '../handler.ts';
import { dbInstance } from './db-instance.ts';
import { dbParameterGroup } from './db-parameter-group.ts';
import { dbSecurityGroup, dbSecurityGroupIngress } from './db-security-group.ts';
import { dbSubnetGroup } from './db-subnet-group.ts';

export const rdsTypes: Handlers = {
  'AWS::RDS::DBInstance': dbInstance,
  'AWS::RDS::DBParameterGroup': dbParameterGroup,
  'AWS::RDS::DBSecurityGroup': dbSecurityGroup,
  'AWS::RDS::DBSecurityGroupIngress': dbSecurityGroupIngress,
  'AWS::RDS::DBSubnetGroup': dbSubnetGroup,
};
