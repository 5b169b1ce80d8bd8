import * as sdk from '@aws-sdk/client-iam';
import type { StaticOperationSchema } from '@smithy/types';
import { type Action, action } from '../../../api/service-api.ts';
import type { Holders } from '../holders.ts';
import type { HolderKind, PolicyHolder } from '../model.ts';
import { NAME_KEYS, type Named, nameIn, on, type Paged, page } from './requests.ts';
import { encodeDocument } from './shapes.ts';

// These actions manage the inline policies, attached policies and boundaries of roles, users and groups.

/** Each action has only some of these members, and the gateway has checked that those are present. */
type Input = Named & Paged & Record<'PolicyName' | 'PolicyDocument' | 'PolicyArn' | 'PermissionsBoundary', string>;
type Operation = (holders: Holders<PolicyHolder>, name: string, input: Input) => unknown;

const getInline: Operation = (holders, name, { PolicyName }) => {
  const policy = holders.getInline(name, PolicyName);
  return { [NAME_KEYS[holders.kind]]: name, PolicyName: policy.name, PolicyDocument: encodeDocument(policy.document) };
};

const listAttached: Operation = (holders, name, input) => {
  const attached = holders.get(name).attachedPolicyArns.map((arn) => {
    const nameStart = arn.lastIndexOf('/') + 1;
    return { arn, name: arn.slice(nameStart), path: arn.slice(arn.indexOf('/'), nameStart) };
  });
  return page('AttachedPolicies', attached, input, (policy) => ({ PolicyName: policy.name, PolicyArn: policy.arn }));
};

const OPERATIONS: [Operation, Partial<Record<HolderKind, StaticOperationSchema>>][] = [
  [
    (holders, name, input) => holders.putInline(name, input.PolicyName, input.PolicyDocument),
    { role: sdk.PutRolePolicy$, user: sdk.PutUserPolicy$, group: sdk.PutGroupPolicy$ },
  ],
  [getInline, { role: sdk.GetRolePolicy$, user: sdk.GetUserPolicy$, group: sdk.GetGroupPolicy$ }],
  [
    (holders, name, input) => page('PolicyNames', holders.get(name).inlinePolicies, input, (policy) => policy.name),
    { role: sdk.ListRolePolicies$, user: sdk.ListUserPolicies$, group: sdk.ListGroupPolicies$ },
  ],
  [
    (holders, name, input) => holders.deleteInline(name, input.PolicyName),
    { role: sdk.DeleteRolePolicy$, user: sdk.DeleteUserPolicy$, group: sdk.DeleteGroupPolicy$ },
  ],
  [
    (holders, name, input) => holders.attach(name, input.PolicyArn),
    { role: sdk.AttachRolePolicy$, user: sdk.AttachUserPolicy$, group: sdk.AttachGroupPolicy$ },
  ],
  [
    listAttached,
    { role: sdk.ListAttachedRolePolicies$, user: sdk.ListAttachedUserPolicies$, group: sdk.ListAttachedGroupPolicies$ },
  ],
  [
    (holders, name, input) => holders.detach(name, input.PolicyArn),
    { role: sdk.DetachRolePolicy$, user: sdk.DetachUserPolicy$, group: sdk.DetachGroupPolicy$ },
  ],
  [
    (holders, name, input) => holders.setBoundary(name, input.PermissionsBoundary),
    { role: sdk.PutRolePermissionsBoundary$, user: sdk.PutUserPermissionsBoundary$ },
  ],
  [
    (holders, name) => holders.setBoundary(name, undefined),
    { role: sdk.DeleteRolePermissionsBoundary$, user: sdk.DeleteUserPermissionsBoundary$ },
  ],
];

/** The actions on policies that are the same for roles, users and groups. */
export const heldPolicyActions: Action[] = OPERATIONS.flatMap(([operation, schemas]) =>
  (Object.entries(schemas) as [HolderKind, StaticOperationSchema][]).map(([kind, schema]) =>
    action(
      schema,
      (input: Input, call) => operation(call.services.iam.holders(kind), nameIn(input, kind, call), input),
      on(kind),
    ),
  ),
);
