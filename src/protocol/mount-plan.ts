/** Where a file store's holder has the data. `images/router/graft.pl` knows it too. */
export const FILE_STORE_FOLDER = '/srv/files';
/** In a holder's environment, the id of its file system. */
export const FILE_STORE_VARIABLE = 'STACKYARD_FILE_SYSTEM';

/** An address of the router at which guests ask for a shared file system. */
export interface MountTargetPlan {
  id: string;
  fileSystemId: string;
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
