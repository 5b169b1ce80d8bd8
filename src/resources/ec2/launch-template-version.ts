import { ResourceFailure } from '../../engine/contract.ts';
import type { LaunchTemplateReference } from '../../services/ec2/launch-templates.ts';

/** EC2 takes these two names for a version, and CloudFormation does not. */
export function requireVersionNumber(reference: LaunchTemplateReference | undefined, property: string): void {
  if (reference?.Version !== '$Latest' && reference?.Version !== '$Default') return;
  throw new ResourceFailure('CloudFormation does not support using $Latest or $Default for LaunchTemplate version.', {
    explanation: "Give a version's number, such as the launch template's attribute LatestVersionNumber.",
    path: ['Properties', property],
  });
}
