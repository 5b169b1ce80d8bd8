import type { Needs, Permissions, PermissionsByType } from '../../common/resources/permissions.ts';

/** CloudFront's ARNs have no region. */
function permissionsOf(noun: string, kind: string): Permissions<unknown> {
  const own = (needs: Needs<unknown>): { arn: string } => ({
    arn: needs.arn('cloudfront', `${kind}/${needs.id}`).replace(`:${needs.region}:`, '::'),
  });
  return {
    create: (needs) => needs.add(`cloudfront:Create${noun}`, own(needs)),
    update: (needs) => needs.addIfOthersChanged(`cloudfront:Update${noun}`, own(needs), 'Tags'),
    delete: (needs) => needs.add(`cloudfront:Delete${noun}`, own(needs)),
  };
}

export const permissions: PermissionsByType = {
  'AWS::CloudFront::CachePolicy': permissionsOf('CachePolicy', 'cache-policy'),
  'AWS::CloudFront::Distribution': permissionsOf('Distribution', 'distribution'),
  'AWS::CloudFront::OriginRequestPolicy': permissionsOf('OriginRequestPolicy', 'origin-request-policy'),
  'AWS::CloudFront::VpcOrigin': permissionsOf('VpcOrigin', 'vpcorigin'),
};
