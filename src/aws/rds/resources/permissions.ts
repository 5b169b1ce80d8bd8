import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';

type Properties = Record<string, unknown>;

function named(needs: Needs<unknown>, kind: string, name: unknown): string {
  return needs.arn('rds', `${kind}:${String(name).toLowerCase()}`);
}

/** Returns the resource itself. `kind` is the word in its ARN. */
function selfOf(needs: Needs<Properties>, kind: string, nameProperty: string, longest: number): Target {
  const { resource, properties } = needs;
  const name =
    resource.physicalId ?? (properties[nameProperty] || resource.generateName(longest).replaceAll(/-+/g, '-'));
  return needs.own(named(needs, kind, name));
}

function retag(needs: Needs<unknown>, self: Target): void {
  needs.addTagging(self, 'rds:AddTagsToResource', 'rds:RemoveTagsFromResource');
}

/** Declares a kind of group. `configure` adds what a create or an update needs beyond making and tagging it. */
function group(
  kind: string,
  noun: string,
  configure: (needs: Needs<Properties>, self: Target) => void,
): Permissions<Properties> {
  const groupOf = (needs: Needs<Properties>): Target => selfOf(needs, kind, `${noun}Name`, 255);
  return {
    create(needs) {
      needs.addTagged(`rds:Create${noun}`, groupOf(needs), 'rds:AddTagsToResource');
      configure(needs, groupOf(needs));
    },
    update(needs) {
      configure(needs, groupOf(needs));
      retag(needs, groupOf(needs));
    },
    delete: (needs) => needs.add(`rds:Delete${noun}`, groupOf(needs)),
  };
}

const databaseOf = (needs: Needs<Properties>): Target => selfOf(needs, 'db', 'DBInstanceIdentifier', 63);

function passMonitoringRole(needs: Needs<Properties>): void {
  if (needs.changed('MonitoringRoleArn'))
    needs.passRole((needs.properties.MonitoringRoleArn as string) || undefined, undefined, 'MonitoringRoleArn');
}

const database: Permissions<Properties> = {
  create(needs) {
    const { DBSnapshotIdentifier, SourceDBInstanceIdentifier, DBInstanceClass, Engine, DBSubnetGroupName } =
      needs.properties;
    const fromOther = SourceDBInstanceIdentifier ? 'rds:CreateDBInstanceReadReplica' : 'rds:CreateDBInstance';
    const action = DBSnapshotIdentifier ? 'rds:RestoreDBInstanceFromDBSnapshot' : fromOther;
    needs.addTagged(action, databaseOf(needs), 'rds:AddTagsToResource', {
      'rds:DatabaseClass': DBInstanceClass as string | undefined,
      ...(typeof Engine === 'string' && { 'rds:DatabaseEngine': Engine.toLowerCase() }),
    });
    if (DBSubnetGroupName) needs.addTagged(action, { arn: named(needs, 'subgrp', DBSubnetGroupName) });
    if (needs.properties.ManageMasterUserPassword) {
      const secret = { arn: needs.arn('secretsmanager', 'secret:rds!db-*') };
      needs.add('secretsmanager:CreateSecret', secret, { property: 'ManageMasterUserPassword' });
    }
    passMonitoringRole(needs);
    needs.poll('rds:DescribeDBInstances', databaseOf(needs).arn);
  },
  update(needs) {
    needs.addIfOthersChanged('rds:ModifyDBInstance', databaseOf(needs), 'AssociatedRoles', 'DeleteAutomatedBackups');
    passMonitoringRole(needs);
    retag(needs, databaseOf(needs));
  },
  delete: (needs) => needs.add('rds:DeleteDBInstance', databaseOf(needs)),
};

const onSecurityGroup =
  (action: string) =>
  (needs: Needs<Properties>): void =>
    needs.add(action, { arn: named(needs, 'secgrp', needs.properties.DBSecurityGroupName) });

export const permissions: PermissionsByType = {
  'AWS::RDS::DBInstance': database,
  'AWS::RDS::DBParameterGroup': group('pg', 'DBParameterGroup', (needs, self) => {
    const now = Object.entries(needs.properties.Parameters ?? {});
    const before = (needs.previous.Parameters ?? {}) as Properties;
    if (now.some(([name, value]) => before[name] !== value))
      needs.add('rds:ModifyDBParameterGroup', self, { property: 'Parameters' });
  }),
  'AWS::RDS::DBSecurityGroup': group('secgrp', 'DBSecurityGroup', (needs, self) => {
    const property = 'DBSecurityGroupIngress';
    if ((needs.added(property) as unknown[]).length > 0)
      needs.add('rds:AuthorizeDBSecurityGroupIngress', self, { property });
    if ((needs.removed(property) as unknown[]).length > 0)
      needs.add('rds:RevokeDBSecurityGroupIngress', self, { property });
  }),
  'AWS::RDS::DBSecurityGroupIngress': {
    create: onSecurityGroup('rds:AuthorizeDBSecurityGroupIngress'),
    update: onSecurityGroup('rds:AuthorizeDBSecurityGroupIngress'),
    delete: onSecurityGroup('rds:RevokeDBSecurityGroupIngress'),
  },
  'AWS::RDS::DBSubnetGroup': group('subgrp', 'DBSubnetGroup', (needs, self) => {
    if (needs.step.action === 'update') needs.addIfOthersChanged('rds:ModifyDBSubnetGroup', self);
  }),
};
