import type { Needs, Permissions, PermissionsByType, Target } from '../../common/resources/permissions.ts';

const SERVICE = 'elasticfilesystem';

function fileSystemOf(needs: Needs<{ FileSystemId: string }>): Target {
  const id = needs.properties.FileSystemId;
  return { arn: id.startsWith('arn:') ? id : needs.arn(SERVICE, `file-system/${id}`) };
}

function retag(needs: Needs<unknown>, self: Target): void {
  needs.addTagging(self, `${SERVICE}:TagResource`, `${SERVICE}:UntagResource`);
}

type FileSystem = Record<string, unknown> & { BackupPolicy?: { Status: string } };

function configure(needs: Needs<FileSystem>, self: Target): void {
  const { properties, previous } = needs;
  needs.addIfChanged(self, {
    FileSystemPolicy: `${SERVICE}:${properties.FileSystemPolicy ? 'Put' : 'Delete'}FileSystemPolicy`,
    LifecyclePolicies: `${SERVICE}:PutLifecycleConfiguration`,
  });
  if ((properties.BackupPolicy?.Status === 'ENABLED') !== (previous.BackupPolicy?.Status === 'ENABLED'))
    needs.addIfChanged(self, { BackupPolicy: `${SERVICE}:PutBackupPolicy` });
}

const fileSystem: Permissions<FileSystem> = {
  tagProperty: 'FileSystemTags',
  create(needs) {
    const self = { arn: needs.arn(SERVICE, 'file-system/*') };
    const keys = { [`${SERVICE}:Encrypted`]: String(needs.properties.Encrypted === true) };
    needs.addTagged(`${SERVICE}:CreateFileSystem`, self, `${SERVICE}:TagResource`, keys);
    needs.poll(`${SERVICE}:DescribeFileSystems`, self.arn);
    configure(needs, self);
  },
  update(needs) {
    const self = needs.own(needs.arn(SERVICE, `file-system/${needs.id}`));
    const action = `${SERVICE}:UpdateFileSystem`;
    needs.addIfChanged(self, { ThroughputMode: action, ProvisionedThroughputInMibps: action });
    configure(needs, self);
    retag(needs, self);
  },
  delete: (needs) => needs.add(`${SERVICE}:DeleteFileSystem`, needs.own(needs.arn(SERVICE, `file-system/${needs.id}`))),
};

const accessPoint: Permissions<{ FileSystemId: string }> = {
  tagProperty: 'AccessPointTags',
  create: (needs) => needs.addTagged(`${SERVICE}:CreateAccessPoint`, fileSystemOf(needs)),
  update: (needs) => retag(needs, needs.own(needs.arn(SERVICE, `access-point/${needs.id}`))),
  delete: (needs) =>
    needs.add(`${SERVICE}:DeleteAccessPoint`, needs.own(needs.arn(SERVICE, `access-point/${needs.id}`))),
};

const mountTarget: Permissions<{ FileSystemId: string }> = {
  create(needs) {
    needs.add(`${SERVICE}:CreateMountTarget`, fileSystemOf(needs));
    needs.poll(`${SERVICE}:DescribeMountTargets`, fileSystemOf(needs).arn);
  },
  update: (needs) => needs.add(`${SERVICE}:ModifyMountTargetSecurityGroups`, fileSystemOf(needs)),
  delete: (needs) => needs.add(`${SERVICE}:DeleteMountTarget`, fileSystemOf(needs)),
};

export const permissions: PermissionsByType = {
  'AWS::EFS::AccessPoint': accessPoint,
  'AWS::EFS::FileSystem': fileSystem,
  'AWS::EFS::MountTarget': mountTarget,
};
