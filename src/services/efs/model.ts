import type { AccessPointPlan } from '../../protocol/mount-plan.ts';

export interface FileSystem {
  id: string;
  /** Set on one that lives in a single zone. */
  zone?: string;
}

export interface MountTarget {
  id: string;
  fileSystemId: string;
  vpcId: string;
  zone: string;
  interfaceId: string;
}

export interface AccessPoint extends AccessPointPlan {
  fileSystemId: string;
}
