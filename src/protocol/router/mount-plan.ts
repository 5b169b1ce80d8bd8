/** Where a file store's holder has the data. `images/router/bind-mount.pl` knows it too. */
export const FILE_STORE_FOLDER = '/srv/files';
/** In a holder's environment, the id of its file system. */
export const FILE_STORE_VARIABLE = 'STACKYARD_FILE_SYSTEM';

/** An address of the router at which guests ask for a shared file system. */
export interface MountTargetPlan {
  id: string;
  fileSystemId: string;
  /** Whether the file system has had a volume. If that is gone, no empty one is made in its place. */
  mustExist?: boolean;
  addresses: [string];
  securityGroupIds: string[];
  /** The names of the address, each for the guests in these ranges. */
  names: { name: string; cidrs: string[] }[];
  accessPoints: AccessPointPlan[];
}

export interface AccessPointPlan {
  id: string;
  root: string;
  /** How the root is made if it is absent. `mode` is in octal. */
  creation?: { uid: string; gid: string; mode: string };
}
