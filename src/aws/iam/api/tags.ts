import * as sdk from '@aws-sdk/client-iam';
import type { StaticOperationSchema } from '@smithy/types';
import type { Call } from '../../../api/call.ts';
import { type Action, action } from '../../../api/service-api.ts';
import type { EntityKind } from '../directory.ts';
import { directoryOf, type Named, nameIn, on, onPolicyArn, type Paged, page } from './requests.ts';

type Input = Named & Paged & { PolicyArn?: string; Tags?: sdk.Tag[]; TagKeys?: string[] };

function actionsFor(
  kind: EntityKind,
  tag: StaticOperationSchema,
  untag: StaticOperationSchema,
  list: StaticOperationSchema,
): Action[] {
  const options = kind === 'policy' ? onPolicyArn : on(kind);
  const nameOf = (input: Input, call: Call): string =>
    kind === 'policy' ? call.services.iam.policies.getOwn(input.PolicyArn!).name : nameIn(input, kind, call);

  function retag(input: Input, call: Call): void {
    directoryOf(call.services.iam, kind).retag(nameOf(input, call), { add: input.Tags, remove: input.TagKeys });
  }

  function listTags(input: Input, call: Call): sdk.ListRoleTagsResponse {
    const { tags } = directoryOf(call.services.iam, kind).get(nameOf(input, call));
    return page(
      'Tags',
      tags.map((each) => ({ name: each.Key, each })),
      input,
      ({ each }) => each,
    );
  }

  return [action(tag, retag, options), action(untag, retag, options), action(list, listTags, options)];
}

export const tagActions = [
  ...actionsFor('role', sdk.TagRole$, sdk.UntagRole$, sdk.ListRoleTags$),
  ...actionsFor('user', sdk.TagUser$, sdk.UntagUser$, sdk.ListUserTags$),
  ...actionsFor('policy', sdk.TagPolicy$, sdk.UntagPolicy$, sdk.ListPolicyTags$),
  ...actionsFor('instance-profile', sdk.TagInstanceProfile$, sdk.UntagInstanceProfile$, sdk.ListInstanceProfileTags$),
];
