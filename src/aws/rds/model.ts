import type { DatabaseSystem, GuestImage } from '../../compute/images/images.ts';
import type { Tag } from '../common/tags.ts';

/** A DB instance as a template describes it. */
export interface DatabaseRequest {
  Engine?: string;
  EngineVersion?: string;
  DBInstanceClass?: string;
  AllocatedStorage?: string;
  StorageType?: string;
  DBName?: string;
  Port?: string;
  MasterUsername?: string;
  MasterUserPassword?: string;
  ManageMasterUserPassword?: boolean;
  DBSubnetGroupName?: string;
  DBParameterGroupName?: string;
  VPCSecurityGroups?: string[];
  DBSecurityGroups?: string[];
  AvailabilityZone?: string;
  MultiAZ?: boolean;
  PubliclyAccessible?: boolean;
  StorageEncrypted?: boolean;
  BackupRetentionPeriod?: number;
  DeletionProtection?: boolean;
  DBClusterIdentifier?: string;
  DBSnapshotIdentifier?: string;
  SourceDBInstanceIdentifier?: string;
  SourceDBClusterIdentifier?: string;
  SourceDbiResourceId?: string;
  SourceDBInstanceAutomatedBackupsArn?: string;
  DBClusterSnapshotIdentifier?: string;
}

/** A request without its password, which is never stored. */
export type Settings = Omit<DatabaseRequest, 'MasterUserPassword'>;

export interface Database {
  /** The identifier, in lower case. */
  id: string;
  region: string;
  /** `db-` and a random part. It names the server's container and volume. */
  resourceId: string;
  /** A database has `failed` if its volume was removed, or its container cannot be kept running. */
  status: 'creating' | 'available' | 'failed' | 'deleting';
  createdAt: number;
  settings: Settings;
  /** Set on a database that was restored from a snapshot: the settings that it took from there. */
  inherited?: Settings;
  /** The snapshot whose data has yet to be copied into the database's volume. */
  restoring?: { snapshotId: string; volumeId: string };
  /** Set on a database that the API made, whose creation no stack operation would resume. */
  stackless?: boolean;
  /** The snapshot that takes over the volume when the deletion ends. */
  finalSnapshotId?: string;
  address: string;
  port: number;
  vpcId: string;
  interfaceId: string;
  secretArn?: string;
  /** Set once a server may exist. Without it the database is only a record. */
  server?: { system: DatabaseSystem; image: GuestImage };
  tags: Tag[];
}

export interface Snapshot {
  /** The identifier, in lower case. */
  id: string;
  region: string;
  status: 'creating' | 'available' | 'failed';
  createdAt: number;
  /** The database as it was then. */
  source: Pick<Database, 'id' | 'resourceId' | 'createdAt' | 'settings' | 'port' | 'vpcId'>;
  /** Unset if the database was only a record. */
  volumeId?: string;
  /** Set if a stack's `Snapshot` policy asked for it. */
  owner?: { stackName: string; logicalId: string };
  tags: Tag[];
}

export interface SubnetGroup {
  name: string;
  description: string;
  vpcId: string;
  subnetIds: string[];
}

export interface ParameterGroup {
  name: string;
  family: string;
  description?: string;
  parameters: Record<string, string>;
}
