import type { Attributes } from '../../../engine/contract.ts';
import { jsonText } from '../../../lib/json-text.ts';
import type { Handler } from '../../common/resources/handler.ts';
import { ignoreMissing } from '../errors.ts';
import type { Iam } from '../iam.ts';
import { MAX_POLICY_VERSIONS, versionOf } from '../managed-policies.ts';
import { type Document, existingTargetsOf, newEntity, type Targets, targetsOf } from './holder.ts';

interface Properties extends Targets {
  ManagedPolicyName?: string;
  Path?: string;
  Description?: string;
  PolicyDocument: Document;
}

export const managedPolicy: Handler<Properties> = {
  nameProperty: 'ManagedPolicyName',

  create(resource, { iam }) {
    const { ManagedPolicyName, Description, PolicyDocument } = resource.properties;
    const request = {
      ...newEntity(resource, ManagedPolicyName, 128),
      description: Description,
      document: jsonText(PolicyDocument),
    };
    return attach(iam, resource.physicalId ?? resource.identify(iam.policies.add(request).arn), resource.properties);
  },

  update({ physicalId: arn, properties }, { iam }, previous) {
    const policy = iam.policies.getOwn(arn);
    const document = jsonText(properties.PolicyDocument);
    if (document !== versionOf(policy).document) {
      const oldest = policy.versions.find(({ id }) => id !== policy.defaultVersionId);
      if (oldest && policy.versions.length >= MAX_POLICY_VERSIONS) iam.policies.deleteVersion(arn, oldest.id);
      iam.policies.addVersion(arn, document, true);
    }
    detach(iam, arn, previous);
    return attach(iam, arn, properties);
  },

  delete({ physicalId: arn, properties }, { iam }) {
    detach(iam, arn, properties);
    ignoreMissing(() => iam.deletePolicy(arn));
  },
};

function detach(iam: Iam, arn: string, targets: Targets): void {
  for (const [holders, name] of existingTargetsOf(iam, targets)) ignoreMissing(() => holders.detach(name, arn));
}

function attach(iam: Iam, arn: string, targets: Targets): Attributes {
  for (const [holders, name] of targetsOf(iam, targets)) holders.attach(name, arn);
  const policy = iam.policies.getOwn(arn);
  const { attachments, boundaries } = iam.usageCounter()(arn);
  return {
    PolicyArn: arn,
    PolicyId: policy.id,
    DefaultVersionId: policy.defaultVersionId,
    IsAttachable: true,
    AttachmentCount: attachments,
    PermissionsBoundaryUsageCount: boundaries,
    CreateDate: new Date(policy.createdAt).toISOString(),
    UpdateDate: new Date(policy.versions.at(-1)!.createdAt).toISOString(),
  };
}
