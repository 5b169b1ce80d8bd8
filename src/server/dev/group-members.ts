import { ApiError } from '../../protocol/api-error.ts';
import { isInGroup } from '../../services/ec2/tags.ts';
import type { Instance } from '../../services/ec2/ec2.ts';
import type { Parts } from '../parts.ts';

/**
 * Gives a member of an Auto Scaling group the user data that the group would launch with now. AWS leaves its members
 * as they are, unless an UpdatePolicy has replaced them.
 */
export function withGroupUserData({ services }: Parts, instance: Instance): Instance {
  const { autoScaling, ec2 } = services;
  if (!isInGroup(instance)) return instance;
  try {
    const { userData } = autoScaling.dryRun(autoScaling.groups.holding(instance.region, instance.id).record);
    return userData === instance.userData
      ? instance
      : ec2.region(instance.region).instances.update(instance.id, { userData });
  } catch (error) {
    // It has left its group, or the group cannot launch.
    if (error instanceof ApiError) return instance;
    throw error;
  }
}
