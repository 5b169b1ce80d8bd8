import { randomBytes } from 'node:crypto';
import { ApiError, validationError } from '../../lib/api-error.ts';
import { arn } from '../../lib/regions.ts';
import type { Collection } from '../../store/collection.ts';
import { checkLimits } from '../common/constraints.ts';
import type { ServiceContext } from '../common/context.ts';
import { type Tag, type TagInput, withoutTags, withTags } from '../common/tags.ts';
import { INVALID, noSuchEntity, quotaExceeded } from './errors.ts';
import type { Entity } from './model.ts';

// This file stores IAM's named entities, such as roles and policies, and checks their names and quotas.

/** IAM belongs to no region. */
export const GLOBAL = '';
const TAG_ERRORS = { invalid: INVALID, tooMany: 'LimitExceeded' };

const KINDS = {
  role: { title: 'Role', member: 'roleName', idPrefix: 'AROA', maxName: 64, quota: 'Roles', limit: 1000 },
  user: { title: 'User', member: 'userName', idPrefix: 'AIDA', maxName: 64, quota: 'Users', limit: 5000 },
  group: { title: 'Group', member: 'groupName', idPrefix: 'AGPA', maxName: 128, quota: 'Groups', limit: 300 },
  policy: { title: 'Policy', member: 'policyName', idPrefix: 'ANPA', maxName: 128, quota: 'Policies', limit: 1500 },
  'instance-profile': {
    title: 'Instance Profile',
    member: 'instanceProfileName',
    idPrefix: 'AIPA',
    maxName: 128,
    quota: 'InstanceProfiles',
    limit: 1000,
  },
};

export type EntityKind = keyof typeof KINDS;

/** `region` only decides the partition of the ARN. */
export interface NewEntity {
  region: string;
  name: string;
  path?: string | undefined;
  tags?: TagInput[] | undefined;
}

/** Builds an id in AWS's alphabet, with a character for each byte. */
export function uniqueId(prefix: string, bytes: Uint8Array): string {
  return prefix + Array.from(bytes, (byte) => 'ABCDEFGHIJKLMNOPQRSTUVWXYZ234567'[byte % 32]).join('');
}

export function checkName(member: string, name: string, max: number): void {
  checkLimits(INVALID, member, name, { min: 1, max });
  if (/^[\w+=,.@-]+$/.test(name)) return;
  const message = `The specified value for ${member} is invalid. It must contain only alphanumeric characters and/or the following: +=,.@_-`;
  throw validationError(message);
}

/** IAM ignores case in names. */
export function sameName(left: string | undefined, right: string): boolean {
  return left?.toLowerCase() === right.toLowerCase();
}

export function checkedTags(tags: TagInput[] | undefined): Tag[] {
  return withTags([], tags, TAG_ERRORS);
}

/** The entities of one kind, by name. */
export class Directory<T extends Entity> {
  private readonly entities: Collection<T>;

  constructor(
    private readonly context: ServiceContext,
    readonly kind: EntityKind,
  ) {
    this.entities = context.store.collection(`iam.${kind}`);
  }

  find(name: string): T | undefined {
    return this.entities.get(GLOBAL, name.toLowerCase());
  }

  findByArn(entityArn: string): T | undefined {
    const entity = this.find(entityArn.slice(entityArn.lastIndexOf('/') + 1));
    return entity?.arn === entityArn ? entity : undefined;
  }

  get(name: string): T {
    const { member, maxName, title } = KINDS[this.kind];
    checkName(member, name, maxName);
    const entity = this.find(name);
    if (entity) return entity;
    const subject = this.kind === 'instance-profile' ? title : `The ${this.kind} with name`;
    throw noSuchEntity(`${subject} ${name} cannot be found.`);
  }

  list(): T[] {
    return this.entities.list(GLOBAL);
  }

  /** Returns the ARN that this entity has, or would have. */
  arnOf({ region, name, path }: NewEntity): string {
    const resource = `${this.kind}${path ?? this.find(name)?.path ?? '/'}${name}`;
    return arn({ service: 'iam', account: this.context.accountId, resource, partitionFrom: region });
  }

  create(request: NewEntity, fields: Omit<T, keyof Entity>): T {
    const { member, maxName, idPrefix, quota, limit } = KINDS[this.kind];
    const { name, path = '/' } = request;
    checkName(member, name, maxName);
    checkPath(path);
    if (this.find(name)) throw new ApiError('EntityAlreadyExists', this.duplicateMessage(name), { status: 409 });
    if (this.entities.count(GLOBAL) >= limit) throw quotaExceeded(`${quota}PerAccount`, limit);
    const id = uniqueId(idPrefix, randomBytes(17));
    const entity: Entity = {
      name,
      path,
      id,
      arn: this.arnOf(request),
      createdAt: Date.now(),
      tags: checkedTags(request.tags),
    };
    return this.save({ ...entity, ...fields } as T);
  }

  save(entity: T): T {
    this.entities.put(GLOBAL, entity.name.toLowerCase(), entity);
    return entity;
  }

  move(region: string, name: string, path = '/'): T {
    checkPath(path);
    const entity = this.get(name);
    return this.save({ ...entity, path, arn: this.arnOf({ region, name: entity.name, path }) });
  }

  retag(name: string, change: { add?: TagInput[]; remove?: string[] }): void {
    const entity = this.get(name);
    this.save({ ...entity, tags: withTags(withoutTags(entity.tags, change.remove), change.add, TAG_ERRORS) });
  }

  remove(name: string): void {
    this.entities.delete(GLOBAL, name.toLowerCase());
  }

  private duplicateMessage(name: string): string {
    if (this.kind === 'policy') return `A policy called ${name} already exists. Duplicate names are not allowed.`;
    return `${KINDS[this.kind].title}${this.kind === 'instance-profile' ? '' : ' with name'} ${name} already exists.`;
  }
}

function checkPath(path: string): void {
  checkLimits(INVALID, 'path', path, { min: 1, max: 512 });
  if (/^\/([!-~]+\/)?$/.test(path)) return;
  const message =
    'The specified value for path is invalid. It must begin and end with / and contain only alphanumeric characters and/or / characters.';
  throw validationError(message);
}
