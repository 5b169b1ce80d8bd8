import * as sdk from '@aws-sdk/client-iam';
import type { Call } from '../../../api/call.ts';
import { action } from '../../../api/service-api.ts';
import { partitionOf } from '../../../lib/regions.ts';
import { dateToTheSecond } from '../../common/timestamps.ts';
import { awsPolicyArns } from '../aws-policies.ts';
import { deleteConflict } from '../errors.ts';
import type { Iam } from '../iam.ts';
import { versionOf } from '../managed-policies.ts';
import type { HolderKind, ManagedPolicy, PolicyHolder, PolicyVersion } from '../model.ts';
import { newEntity, on, onPath, onPolicyArn, page } from './requests.ts';
import { describeEntity, encodeDocument } from './shapes.ts';

function describePolicy(policy: ManagedPolicy, usageOf: ReturnType<Iam['usageCounter']>): sdk.Policy {
  const { attachments, boundaries } = usageOf(policy.arn);
  return {
    ...describeEntity(policy),
    PolicyName: policy.name,
    PolicyId: policy.id,
    DefaultVersionId: policy.defaultVersionId,
    AttachmentCount: attachments,
    PermissionsBoundaryUsageCount: boundaries,
    IsAttachable: true,
    UpdateDate: dateToTheSecond(policy.versions.at(-1)!.createdAt),
  };
}

function describeVersion({ id, createdAt }: PolicyVersion, policy: ManagedPolicy): sdk.PolicyVersion {
  return { VersionId: id, IsDefaultVersion: id === policy.defaultVersionId, CreateDate: dateToTheSecond(createdAt) };
}

function policyIn({ PolicyArn }: sdk.GetPolicyRequest, { services }: Call): ManagedPolicy {
  return services.iam.policies.getByArn(PolicyArn!, 'was not found');
}

function createPolicy(input: sdk.CreatePolicyRequest, call: Call): sdk.CreatePolicyResponse {
  const { iam } = call.services;
  const request = {
    ...newEntity(input, 'policy', call),
    document: input.PolicyDocument!,
    description: input.Description,
  };
  return { Policy: describePolicy(iam.policies.add(request), iam.usageCounter()) };
}

function getPolicy(input: sdk.GetPolicyRequest, call: Call): sdk.GetPolicyResponse {
  const policy = policyIn(input, call);
  return {
    Policy: {
      ...describePolicy(policy, call.services.iam.usageCounter()),
      Description: policy.description,
      Tags: policy.tags,
    },
  };
}

function listPolicies(input: sdk.ListPoliciesRequest, { region, services: { iam } }: Call): sdk.ListPoliciesResponse {
  const usageOf = iam.usageCounter();
  const policies = [
    ...(input.Scope === 'AWS' ? [] : iam.policies.list()),
    ...(input.Scope === 'Local' ? [] : awsPolicyArns(partitionOf(region)).map((arn) => iam.policies.getByArn(arn))),
  ].filter((policy) => !input.OnlyAttached || usageOf(policy.arn).attachments > 0);
  return page('Policies', policies, input, (policy) => describePolicy({ ...policy, tags: [] }, usageOf));
}

function deletePolicy({ PolicyArn }: sdk.DeletePolicyRequest, { services: { iam } }: Call): void {
  if (iam.policies.getOwn(PolicyArn!).versions.length > 1) {
    throw deleteConflict(
      "This policy has more than one version. Before you delete a policy, you must delete the policy's versions. The default version is deleted with the policy.",
    );
  }
  iam.deletePolicy(PolicyArn!);
}

function createVersion(input: sdk.CreatePolicyVersionRequest, call: Call): sdk.CreatePolicyVersionResponse {
  const version = call.services.iam.policies.addVersion(
    input.PolicyArn!,
    input.PolicyDocument!,
    input.SetAsDefault ?? false,
  );
  return { PolicyVersion: describeVersion(version, policyIn(input, call)) };
}

function getVersion(input: sdk.GetPolicyVersionRequest, call: Call): sdk.GetPolicyVersionResponse {
  const policy = policyIn(input, call);
  const version = versionOf(policy, input.VersionId);
  return { PolicyVersion: { ...describeVersion(version, policy), Document: encodeDocument(version.document) } };
}

function listVersions(input: sdk.ListPolicyVersionsRequest, call: Call): sdk.ListPolicyVersionsResponse {
  const policy = policyIn(input, call);
  return { Versions: policy.versions.map((version) => describeVersion(version, policy)).reverse(), IsTruncated: false };
}

function setDefaultVersion({ PolicyArn, VersionId }: sdk.SetDefaultPolicyVersionRequest, { services }: Call): void {
  services.iam.policies.setDefaultVersion(PolicyArn!, VersionId!);
}

function deleteVersion({ PolicyArn, VersionId }: sdk.DeletePolicyVersionRequest, { services }: Call): void {
  services.iam.policies.deleteVersion(PolicyArn!, VersionId!);
}

function listEntities(input: sdk.ListEntitiesForPolicyRequest, call: Call): sdk.ListEntitiesForPolicyResponse {
  const { arn } = policyIn(input, call);
  const uses = (holder: PolicyHolder): boolean =>
    holder.path.startsWith(input.PathPrefix ?? '/') &&
    (input.PolicyUsageFilter === 'PermissionsBoundary'
      ? holder.boundaryArn === arn
      : holder.attachedPolicyArns.includes(arn));
  const using = (kind: HolderKind): PolicyHolder[] =>
    (input.EntityFilter?.toLowerCase() ?? kind) === kind ? call.services.iam.holders(kind).list().filter(uses) : [];
  return {
    PolicyRoles: using('role').map(({ name, id }) => ({ RoleName: name, RoleId: id })),
    PolicyUsers: using('user').map(({ name, id }) => ({ UserName: name, UserId: id })),
    PolicyGroups: using('group').map(({ name, id }) => ({ GroupName: name, GroupId: id })),
    IsTruncated: false,
  };
}

export const managedPolicyActions = [
  action(sdk.CreatePolicy$, createPolicy, on('policy')),
  action(sdk.GetPolicy$, getPolicy, onPolicyArn),
  action(sdk.ListPolicies$, listPolicies, onPath('policy')),
  action(sdk.DeletePolicy$, deletePolicy, onPolicyArn),
  action(sdk.CreatePolicyVersion$, createVersion, onPolicyArn),
  action(sdk.GetPolicyVersion$, getVersion, onPolicyArn),
  action(sdk.ListPolicyVersions$, listVersions, onPolicyArn),
  action(sdk.SetDefaultPolicyVersion$, setDefaultVersion, onPolicyArn),
  action(sdk.DeletePolicyVersion$, deleteVersion, onPolicyArn),
  action(sdk.ListEntitiesForPolicy$, listEntities, onPolicyArn),
];
