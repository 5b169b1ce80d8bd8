import type { DBInstance, DBSnapshot, DBSubnetGroup } from '@aws-sdk/client-rds';
import type { Services } from '../../services.ts';
import { SYSTEMS } from '../engines.ts';
import type { Database, Snapshot, SubnetGroup } from '../model.ts';
import { DEFAULT_STORAGE_TYPE } from '../validation.ts';

// These functions convert RDS's records to the API's replies.

type Used = Pick<Services, 'ec2' | 'rds'>;

export function databaseShape(database: Database, { ec2, rds }: Used): DBInstance {
  const { id, settings, server, secretArn, status } = database;
  const region = ec2.region(database.region);
  const { subnetId, securityGroupIds } = region.interfaces.get(database.interfaceId);
  const subnetGroup = rds.groups.subnetGroup(region.name, settings.DBSubnetGroupName);
  const { DBParameterGroupName } = settings;
  return {
    DBInstanceIdentifier: id,
    DBInstanceArn: rds.arn(region.name, 'db', id),
    DbiResourceId: database.resourceId,
    DBInstanceStatus: status,
    InstanceCreateTime: new Date(database.createdAt),
    DBInstanceClass: settings.DBInstanceClass,
    Engine: settings.Engine?.toLowerCase(),
    EngineVersion: settings.EngineVersion ?? (server && SYSTEMS[server.system].version),
    DBName: settings.DBName,
    DBClusterIdentifier: settings.DBClusterIdentifier,
    MasterUsername: settings.MasterUsername,
    MasterUserSecret: secretArn ? { SecretArn: secretArn, SecretStatus: 'active' } : undefined,
    Endpoint: status === 'creating' ? undefined : { Address: database.address, Port: database.port },
    AllocatedStorage: Number(settings.AllocatedStorage ?? 1),
    StorageType: settings.StorageType ?? DEFAULT_STORAGE_TYPE,
    StorageEncrypted: settings.StorageEncrypted ?? false,
    BackupRetentionPeriod: settings.BackupRetentionPeriod ?? 1,
    DeletionProtection: settings.DeletionProtection ?? false,
    MultiAZ: settings.MultiAZ ?? false,
    PubliclyAccessible: settings.PubliclyAccessible ?? false,
    AvailabilityZone: region.subnets.get(subnetId).zone,
    VpcSecurityGroups: securityGroupIds.map((VpcSecurityGroupId) => ({ VpcSecurityGroupId, Status: 'active' })),
    DBParameterGroups: DBParameterGroupName ? [{ DBParameterGroupName, ParameterApplyStatus: 'in-sync' }] : [],
    DBSubnetGroup: subnetGroupShape(region.name, subnetGroup, { ec2, rds }),
    TagList: database.tags,
  };
}

export function snapshotShape({ id, region, status, createdAt, source, tags }: Snapshot, { rds }: Used): DBSnapshot {
  const { settings } = source;
  return {
    DBSnapshotIdentifier: id,
    DBSnapshotArn: rds.arn(region, 'snapshot', id),
    DBInstanceIdentifier: source.id,
    DbiResourceId: source.resourceId,
    SnapshotType: 'manual',
    Status: status,
    PercentProgress: status === 'available' ? 100 : 0,
    SnapshotCreateTime: new Date(createdAt),
    InstanceCreateTime: new Date(source.createdAt),
    Engine: settings.Engine?.toLowerCase(),
    EngineVersion: settings.EngineVersion,
    MasterUsername: settings.MasterUsername,
    AllocatedStorage: Number(settings.AllocatedStorage ?? 1),
    StorageType: settings.StorageType ?? DEFAULT_STORAGE_TYPE,
    Encrypted: settings.StorageEncrypted ?? false,
    Port: source.port,
    VpcId: source.vpcId,
    TagList: tags,
  };
}

export function subnetGroupShape(region: string, group: SubnetGroup, { ec2, rds }: Used): DBSubnetGroup {
  return {
    DBSubnetGroupName: group.name,
    DBSubnetGroupArn: rds.arn(region, 'subgrp', group.name),
    DBSubnetGroupDescription: group.description,
    VpcId: group.vpcId,
    SubnetGroupStatus: 'Complete',
    Subnets: group.subnetIds.map((SubnetIdentifier) => ({
      SubnetIdentifier,
      SubnetAvailabilityZone: { Name: ec2.region(region).subnets.find(SubnetIdentifier)?.zone },
      SubnetStatus: 'Active',
    })),
  };
}
