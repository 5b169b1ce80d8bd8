import { type Needs, NO_PERMISSIONS, type PermissionsByType } from '../../common/resources/permissions.ts';

/** CloudFormation sends a custom resource's requests as its deployer. */
function callProvider(needs: Needs<{ ServiceToken?: unknown }>): void {
  const arn = String(needs.properties.ServiceToken);
  const service = arn.split(':')[2];
  const property = 'ServiceToken';
  if (service === 'lambda') needs.add('lambda:InvokeFunction', { arn }, { property });
  if (service === 'sns')
    needs.add('sns:Publish', { arn, policy: needs.services.sns.topics.find(arn)?.attributes.Policy }, { property });
}

export const permissions: PermissionsByType = {
  'AWS::CDK::Metadata': NO_PERMISSIONS,
  'AWS::CloudFormation::CustomResource': { create: callProvider, update: callProvider, delete: callProvider },
  'AWS::CloudFormation::Macro': NO_PERMISSIONS,
  // The engine reads a nested stack's template, and makes its resources, as the parent's deployer.
  'AWS::CloudFormation::Stack': NO_PERMISSIONS,
  'AWS::CloudFormation::WaitCondition': NO_PERMISSIONS,
  'AWS::CloudFormation::WaitConditionHandle': NO_PERMISSIONS,
};
