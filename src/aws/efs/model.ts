import type { AccessPointPlan } from '../../protocol/router/mount-plan.ts';
import type { Tag } from '../common/tags.ts';

export interface FileSystem {
  id: string;
  /** Set on a file system that lives in a single zone. */
  zone?: string;
  /** This and the members below are only described. Store format 1 lacks them. */
  createdAt?: number;
  settings?: { PerformanceMode?: string; ThroughputMode?: string; Encrypted?: boolean };
  tags?: Tag[];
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
