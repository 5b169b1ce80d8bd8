import type { Permissions, PermissionsByType } from '../common/resources/permissions.ts';

const certificate: Permissions<unknown> = {
  create: (needs) => needs.addTagged('acm:RequestCertificate', { arn: '*' }),
  update: (needs) => needs.addTagging(needs.own(needs.id), 'acm:AddTagsToCertificate', 'acm:RemoveTagsFromCertificate'),
  delete: (needs) => needs.add('acm:DeleteCertificate', needs.own(needs.id)),
};

export const permissions: PermissionsByType = { 'AWS::CertificateManager::Certificate': certificate };
