import type { Service } from '../service.ts';
import { Efs } from './efs.ts';
import { accessPoint } from './resources/access-point.ts';
import { fileSystem } from './resources/file-system.ts';
import { mountTarget } from './resources/mount-target.ts';

export const efsService: Service<{ efs: Efs }> = {
  name: 'elasticfilesystem',
  create: (context, { ec2 }) => ({ efs: new Efs(context, ec2) }),
  start({ efs }) {
    void efs.discarded.remove();
    void efs.checkAllVolumes();
  },
  api: async () => (await import('./api.ts')).efsApi,
  givens: async (request, services) => (await import('./given.ts')).prepareGivens(request, services),
  permissions: async () => (await import('./resources/permissions.ts')).permissions,
  types: {
    'AWS::EFS::AccessPoint': accessPoint,
    'AWS::EFS::FileSystem': fileSystem,
    'AWS::EFS::MountTarget': mountTarget,
  },
};
