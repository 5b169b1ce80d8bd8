import { isDeepStrictEqual } from 'node:util';
import type { Resource, Step } from '../../../engine/contract.ts';
import type { ApiError } from '../../../lib/api-error.ts';
import { arn } from '../../../lib/regions.ts';
import type { ConditionKeys } from '../../iam/policy/conditions.ts';
import type { Services } from '../../services.ts';
import { requestTagKeys, type Tag, type TagMap, toTagList, toTagMap } from '../tags.ts';

/**
 * What a resource type needs of whoever deploys it. A refusal that AWS would not give is a fault too, so a type names
 * only the calls that AWS's handler cannot do without: its writes, and the read that it waits by.
 */
export interface Permissions<Properties> {
  create(needs: Needs<Properties>): void;
  update(needs: Needs<Properties>): void;
  delete(needs: Needs<Properties>): void;
  /** The property that holds the resource's tags, if that is not `Tags`. */
  tagProperty?: string;
}

export type PermissionsByType = Record<string, Permissions<unknown>>;

/** What an action is on. An id that is not known yet is `*` in the ARN, as it is on AWS. */
export interface Target {
  arn: string;
  /** Undefined where they are not known, as they are not before it exists. */
  tags?: Tag[] | undefined;
  /** The text of its own policy. */
  policy?: string | undefined;
}

export interface Need {
  action: string;
  /** An action that would do as well, where it is not certain which of the two AWS calls. */
  alternative?: string;
  target: Target;
  /** A key that is listed as undefined is known to be absent. */
  keys?: ConditionKeys;
  /** The property that asks for the action. */
  property?: string;
  /** The service's answer, where that is not the usual denial. */
  refusal?: ApiError;
}

type Name<Properties> = keyof Properties & string;

/** Collects the actions that one create, update or delete needs. */
export class Needs<Properties> {
  readonly list: Need[] = [];
  readonly region: string;
  readonly properties: Properties;
  /** The properties before an update. They are empty for a create, so that whatever is set counts as changed. */
  readonly previous: Partial<Properties>;
  /** The physical id, or `*` before there is one. */
  readonly id: string;
  private readonly tags: TagMap;
  private readonly previousTags: TagMap;

  constructor(
    readonly resource: Resource<Properties>,
    readonly step: Step,
    readonly services: Services,
    private readonly tagProperty = 'Tags',
  ) {
    this.region = resource.stack.region;
    this.properties = resource.properties;
    this.previous = (step.action === 'update' ? step.previous : {}) as Partial<Properties>;
    this.id = resource.physicalId ?? '*';
    const tagsOf = (stackTags: Tag[], properties: unknown): TagMap => {
      const own = (properties as Record<string, Tag[] | TagMap | undefined>)[tagProperty];
      return { ...toTagMap(stackTags), ...(Array.isArray(own) ? toTagMap(own) : own) };
    };
    const system = resource.stackTags.filter(({ Key }) => Key.startsWith('aws:'));
    this.tags = tagsOf(resource.stackTags, this.properties);
    this.previousTags = tagsOf([...system, ...(step.action === 'update' ? step.previousStackTags : [])], this.previous);
  }

  add(action: string, targets: Target | Target[], details: Omit<Need, 'action' | 'target'> = {}): void {
    for (const target of [targets].flat()) this.list.push({ action, target, ...details });
  }

  /** Adds an action that takes the resource's tags, and `tagAction` too if it or its stack has any. */
  addTagged(action: string, target: Target, tagAction?: string, keys: ConditionKeys = {}): void {
    const all = { ...requestTagKeys(toTagList(this.tags)), ...keys };
    this.add(action, target, { keys: all });
    if (tagAction) this.addTagging(target, tagAction, tagAction, all);
  }

  /** Adds the call by which CloudFormation waits for a new resource to be ready. */
  poll(action: string, on = '*'): void {
    this.add(action, { arn: on });
  }

  /** Changes what has been added for these actions. */
  amend(actions: string[], changes: Pick<Need, 'alternative' | 'refusal'>): void {
    for (const need of this.list) if (actions.includes(need.action)) Object.assign(need, changes);
  }

  /** Adds the actions that set and remove whichever tags have changed. */
  addTagging(target: Target, tagAction: string, untagAction: string, more: ConditionKeys = {}): void {
    const property = this.changed(this.tagProperty as Name<Properties>) ? this.tagProperty : undefined;
    const set = toTagList(this.tags).filter(({ Key, Value }) => this.previousTags[Key] !== Value);
    const removed = Object.keys(this.previousTags).flatMap((Key) => (Key in this.tags ? [] : [{ Key }]));
    if (set.length > 0) this.add(tagAction, target, { keys: { ...requestTagKeys(set), ...more }, property });
    if (removed.length > 0) this.add(untagAction, target, { keys: { ...requestTagKeys(removed), ...more }, property });
  }

  /** Adds each property's action, if that property has changed. */
  addIfChanged(target: Target, actions: Partial<Record<Name<Properties>, string>>, keys?: ConditionKeys): void {
    for (const [property, action] of Object.entries(actions) as [Name<Properties>, string][]) {
      if (this.changed(property)) this.add(action, target, { property, keys });
    }
  }

  /** Adds an action if any property but the tags and these has changed. */
  addIfOthersChanged(action: string, target: Target, ...except: string[]): void {
    const names = Object.keys({ ...this.properties, ...this.previous }) as Name<Properties>[];
    const property = names.find((name) => name !== this.tagProperty && !except.includes(name) && this.changed(name));
    if (property) this.add(action, target, { property });
  }

  /** Adds `iam:PassRole`. `service` is the name before `.amazonaws.com`, where it is certain. */
  passRole(roleArn: string | undefined, service: string | undefined, property: string): void {
    if (roleArn === undefined) return;
    const target = { arn: roleArn, tags: this.services.iam.roles.findByArn(roleArn)?.tags ?? [] };
    const keys = service === undefined ? {} : { 'iam:PassedToService': `${service}.amazonaws.com` };
    this.add('iam:PassRole', target, { keys, property });
  }

  /** Adds `iam:PassRole` for the role of an instance profile. */
  passProfile(nameOrArn: string | undefined, service: string | undefined, property: string): void {
    const { iam } = this.services;
    const roleName = nameOrArn && iam.findInstanceProfile(nameOrArn)?.roleName;
    if (roleName) this.passRole(iam.roles.find(roleName)?.arn, service, property);
  }

  changed(property: Name<Properties>): boolean {
    return !isDeepStrictEqual(this.properties[property], this.previous[property]);
  }

  /** Lists the items that a list property has gained. */
  added<Key extends Name<Properties>>(property: Key): NonNullable<Properties[Key]> {
    return without(this.properties[property], this.previous[property]);
  }

  removed<Key extends Name<Properties>>(property: Key): NonNullable<Properties[Key]> {
    return without(this.previous[property], this.properties[property]);
  }

  /** Builds the ARN of something in the stack's region and account. */
  arn(service: string, resource: string): string {
    return arn({ service, region: this.region, account: this.services.context.accountId, resource });
  }

  /** The resource itself, with the tags that its stack gave it. */
  own(ownArn: string): Target {
    const tags = { create: undefined, update: this.previousTags, delete: this.tags }[this.step.action];
    return { arn: ownArn, tags: tags && toTagList(tags) };
  }
}

function without<List>(items: unknown, others: unknown): List {
  const unwanted = new Set(((others ?? []) as unknown[]).map((item) => JSON.stringify(item)));
  return ((items ?? []) as unknown[]).filter((item) => !unwanted.has(JSON.stringify(item))) as List;
}

/** The permissions of a type that calls no service. */
export const NO_PERMISSIONS: Permissions<unknown> = { create() {}, update() {}, delete() {} };
