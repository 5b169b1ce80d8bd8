import type { Template } from './model.ts';
import { objectOf } from './values.ts';

/** The types that need acknowledging, each with the property that gives it a name of the user's choice. */
const IAM_TYPES = new Map([
  ['AWS::IAM::AccessKey', undefined],
  ['AWS::IAM::Group', 'GroupName'],
  ['AWS::IAM::GroupPolicy', undefined],
  ['AWS::IAM::InstanceProfile', 'InstanceProfileName'],
  ['AWS::IAM::ManagedPolicy', 'ManagedPolicyName'],
  ['AWS::IAM::Policy', undefined],
  ['AWS::IAM::Role', 'RoleName'],
  ['AWS::IAM::RolePolicy', undefined],
  ['AWS::IAM::User', 'UserName'],
  ['AWS::IAM::UserPolicy', undefined],
  ['AWS::IAM::UserToGroupAddition', undefined],
]);

/**
 * Returns the capabilities that a caller must acknowledge, whatever the conditions, and the resource types that need
 * them. `CAPABILITY_NAMED_IAM` also satisfies `CAPABILITY_IAM`. Nested templates are not looked into.
 */
export function requiredCapabilities(template: Template): { capabilities: string[]; types: string[] } {
  const iam = [...template.resourceTypes].filter(([, type]) => IAM_TYPES.has(type));
  const named = iam.filter(([logicalId, type]) => {
    const property = IAM_TYPES.get(type);
    const { Properties: properties } = objectOf(objectOf(template.document.Resources)[logicalId]);
    return property !== undefined && property in objectOf(properties);
  });
  const capabilities: string[] = [];
  if (iam.length > 0) capabilities.push(named.length > 0 ? 'CAPABILITY_NAMED_IAM' : 'CAPABILITY_IAM');
  if (template.transforms.length > 0) capabilities.push('CAPABILITY_AUTO_EXPAND');
  return { capabilities, types: [...new Set((named.length > 0 ? named : iam).map(([, type]) => type))] };
}
