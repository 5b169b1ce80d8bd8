import type { Handlers } from '../handler.ts';
import { accessPoint } from './access-point.ts';
import { fileSystem } from './file-system.ts';
import { mountTarget } from './mount-target.ts';

export const efsTypes: Handlers = {
  'AWS::EFS::AccessPoint': accessPoint,
  'AWS::EFS::FileSystem': fileSystem,
  'AWS::EFS::MountTarget': mountTarget,
};
