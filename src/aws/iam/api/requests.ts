import type * as sdk from '@aws-sdk/client-iam';
import type { Call } from '../../../api/call.ts';
import type { ActionOptions } from '../../../api/service-api.ts';
import { pageByKey } from '../../../api/wire/paging.ts';
import { tagConditionKeys } from '../../common/tags.ts';
import type { Directory, EntityKind, NewEntity } from '../directory.ts';
import { INVALID } from '../errors.ts';
import type { Iam } from '../iam.ts';
import type { Entity, PolicyHolder } from '../model.ts';

// These helpers read, authorise and page requests for all of IAM's actions.

export interface Paged {
  Marker?: string | undefined;
  MaxItems?: number | undefined;
  PathPrefix?: string | undefined;
}

type Page<Member extends string, T> = Record<Member, T[]> & { IsTruncated: boolean; Marker: string | undefined };

/** Returns one page of a listing, under the reply's `member`. */
export function page<Member extends string, T extends { name: string; path?: string }, Described>(
  member: Member,
  all: T[],
  input: Paged,
  describe: (item: T) => Described,
): Page<Member, Described> {
  const within = all.filter((item) => item.path?.startsWith(input.PathPrefix ?? '/') ?? true);
  const request = { token: input.Marker, size: input.MaxItems ?? 100, invalidToken: INVALID };
  const { items, token } = pageByKey(within, ({ name, path }) => `${name.toLowerCase()} ${name} ${path}`, request);
  return { [member]: items.map((item) => describe(item)), IsTruncated: token !== undefined, Marker: token } as Page<
    Member,
    Described
  >;
}

export const NAME_KEYS = {
  role: 'RoleName',
  user: 'UserName',
  group: 'GroupName',
  policy: 'PolicyName',
  'instance-profile': 'InstanceProfileName',
} as const;

export type Named = Partial<Record<(typeof NAME_KEYS)[EntityKind] | 'Path', string | undefined>>;

export function directoryOf(iam: Iam, kind: EntityKind): Directory<Entity> {
  if (kind === 'policy') return iam.policies;
  return kind === 'instance-profile' ? iam.profiles : iam.holders(kind);
}

/** Returns the name of the entity that a call is about. Calls about users and their keys default to the caller. */
export function nameIn(input: Named, kind: EntityKind, { caller }: Call): string {
  const own = kind === 'user' && caller.kind === 'principal' && caller.arn.includes(':user/');
  return input[NAME_KEYS[kind]] ?? (own ? caller.arn.split('/').pop()! : '');
}

export function newEntity(input: Named & { Tags?: sdk.Tag[] }, kind: EntityKind, call: Call): NewEntity {
  return { region: call.region, name: nameIn(input, kind, call), path: input.Path, tags: input.Tags };
}

/** Authorises a call against the entity that it names. */
export function on(kind: EntityKind): ActionOptions<Named & { PolicyArn?: string; PermissionsBoundary?: string }> {
  return {
    resources: (input, call) => [directoryOf(call.services.iam, kind).arnOf(newEntity(input, kind, call))],
    context(input, call) {
      const entity: Partial<PolicyHolder> | undefined = directoryOf(call.services.iam, kind).find(
        nameIn(input, kind, call),
      );
      return {
        'iam:PolicyARN': input.PolicyArn,
        'iam:PermissionsBoundary': input.PermissionsBoundary ?? entity?.boundaryArn,
        ...tagConditionKeys(entity?.tags, 'aws:ResourceTag', 'iam:ResourceTag'),
      };
    },
  };
}

/** Authorises a listing against the path that it lists. */
export function onPath(kind: EntityKind): ActionOptions<Paged> {
  return {
    resources: ({ PathPrefix = '/' }, { region, services }) => [
      directoryOf(services.iam, kind).arnOf({ region, name: '', path: PathPrefix }),
    ],
  };
}

export const onPolicyArn: ActionOptions<{ PolicyArn?: string | undefined }> = {
  resources: (input) => [input.PolicyArn!],
};
