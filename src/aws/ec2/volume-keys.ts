import { ApiError } from '../../lib/api-error.ts';
import { arn } from '../../lib/regions.ts';
import { whyUnusable } from '../kms/kms.ts';
import { admits } from '../kms/policy.ts';
import type { LaunchData } from './launch-data.ts';
import type { Region } from './region.ts';

export const KEY_REFUSAL = [
  'Client.InvalidKMSKey.InvalidState',
  'The KMS key provided is in an incorrect state',
] as const;
const SCALING_ROLE = 'role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling';

/** Refuses a launch whose volumes cannot be encrypted. A group launches as its service-linked role, which only a key's policy can admit. */
export function checkMappedKeys(region: Region, { BlockDeviceMappings = [] }: LaunchData, isForGroup: boolean): void {
  const role = arn({ service: 'iam', account: region.account.id, resource: SCALING_ROLE, partitionFrom: region.name });
  for (const [index, { Ebs: { KmsKeyId: name } = {} }] of BlockDeviceMappings.entries()) {
    if (!name) continue;
    const key = region.kms.find(region.name, name);
    const isShutOut =
      isForGroup &&
      typeof key === 'object' &&
      !key.isGiven &&
      !admits(key, 'kms:CreateGrant', 'AWS', (each) => each.startsWith(role));
    const explanation =
      whyUnusable(key, region.name, name) ??
      (isShutOut && `The key's policy must let ${role} use the key and create grants.`);
    if (explanation)
      throw new ApiError(...KEY_REFUSAL, { explanation, member: ['BlockDeviceMappings', index, 'Ebs', 'KmsKeyId'] });
  }
}
