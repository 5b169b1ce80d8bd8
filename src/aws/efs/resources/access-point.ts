import type { Attributes, Resource } from '../../../engine/contract.ts';
import { checkLimits } from '../../common/constraints.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { lenient } from '../../common/resources/notices.ts';
import { newId } from '../../ec2/ids.ts';
import type { Services } from '../../services.ts';

const ROOT_PATTERN = String.raw`^(\/|(\/(?!\.)[^$#<>;\x60|&?{}^*/\n]+){1,4})$`;

interface Properties {
  FileSystemId: string;
  PosixUser?: unknown;
  RootDirectory?: { Path?: string; CreationInfo?: { OwnerUid: string; OwnerGid: string; Permissions: string } };
}

export const accessPoint: Handler<Properties> = {
  create: save,
  update: save,
  delete: ({ stack, physicalId }, { efs }) => efs.deleteAccessPoint(stack.region, physicalId),
};

async function save(resource: Resource<Properties>, { ec2, efs }: Services): Promise<Attributes> {
  const { region } = resource.stack;
  const { FileSystemId, PosixUser, RootDirectory: { Path: root = '/', CreationInfo: info } = {} } = resource.properties;
  const fileSystemId = efs.get(region, FileSystemId).id;
  const check = (member: string, value: string | undefined, pattern: string): void =>
    checkLimits('BadRequest', `rootDirectory.${member}`, value, { max: 100, pattern });
  check('path', root, ROOT_PATTERN);
  check('creationInfo.ownerUid', info?.OwnerUid, '[0-9]{1,10}');
  check('creationInfo.ownerGid', info?.OwnerGid, '[0-9]{1,10}');
  check('creationInfo.permissions', info?.Permissions, '^[0-7]{3,4}$');
  if (PosixUser) {
    lenient(
      resource,
      'access-point-user',
      'PosixUser',
      'PosixUser is not enforced: files are read and written as the user in the instance.',
    );
  }

  const id = resource.physicalId ?? resource.identify(newId('fsap'));
  const creation = info && { uid: info.OwnerUid, gid: info.OwnerGid, mode: info.Permissions };
  efs.accessPoints.put(region, id, { id, fileSystemId, root, creation });
  await ec2.refreshNetworks();
  return { AccessPointId: id, Arn: efs.arn(region, `access-point/${id}`) };
}
