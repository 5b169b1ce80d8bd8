import { ApiError } from '../lib/api-error.ts';
import type { GuestMode } from '../lib/guest-kinds.ts';
import type { Json, JsonObject, JsonPath } from '../lib/json.ts';
import type { LeniencyName } from '../protocol/leniencies.ts';
import type { Clock } from './clock.ts';

// This file is the contract between the stack engine and the handlers of resource types.

export interface Tag {
  Key: string;
  Value: string;
}

/** What `Fn::GetAtt` reads, by attribute name. `Ref` gives the physical id unless an attribute is named `Ref`. */
export type Attributes = JsonObject;

/** A `lenient` notice is about something that could make our verdict differ from AWS's. */
export type NoticeKind =
  | { kind: 'recorded' | 'stand-in' | 'ignored-property' | 'note'; name?: undefined }
  | { kind: 'lenient'; name: LeniencyName };

/** Something the user should know about a resource. */
export type Notice = NoticeKind & {
  message: string;
  /**
   * The path from the resource's own entry in the template, such as `['Properties', 'ImageId']`. An update that changes
   * the value there withdraws the notice.
   */
  path?: JsonPath;
};

export interface Reading {
  name: string;
  value: Json | undefined;
}

export interface Signal {
  uniqueId: string;
  status: 'SUCCESS' | 'FAILURE';
}

/** The signals that have been sent to one operation on a resource. */
export interface SignalInbox {
  received(): Signal[];
  /** Whether nothing boots, and something besides a bootstrap would signal the resources of this type. */
  areAssumed(): boolean;
  /** The instances that are known to send nothing more. */
  silentSenders(): string[];
  /** Resolves when the signals or the silent senders may have changed. */
  changed(signal: AbortSignal): Promise<unknown>;
}

/** Where an operation departs from AWS, to shorten the edit loop. Only Stackyard's own commands ask for these. */
export interface Shortcuts {
  /** New guests start with the packages of their Init installed. */
  warm?: boolean;
  /** `stackyard dev` follows the operation by bringing the guests in line, so new user data restarts none. */
  dev?: boolean;
  /** The kind of new guests, over the server's option. */
  guests?: GuestMode;
  /** What containers lacked in an earlier try, by the `path` of their resource. */
  containerLimits?: Record<string, string>;
}

/** The nested stack that an `AWS::CloudFormation::Stack` resource asks for. */
export interface ChildRequest {
  templateUrl: string;
  parameters: Record<string, string>;
  tags: Tag[];
  notificationArns?: string[];
  timeoutInMinutes?: number;
}

/** Each method drives the child stack as far as its parent's phase allows. The first two give its outputs. */
export interface ChildStack {
  create(request: ChildRequest): Promise<Record<string, string>>;
  update(request: ChildRequest): Promise<Record<string, string>>;
  delete(): Promise<void>;
}

export interface DeclaredResource {
  logicalId: string;
  type: string;
  dependsOn: string[];
  /** Gives its properties as far as they are known by now. */
  properties: () => JsonObject;
}

/** One operation on one resource. After a kill the same operation runs again, with what it had saved. */
export interface Resource<Properties> {
  readonly stack: { id: string; name: string; region: string; strict: boolean };
  readonly logicalId: string;
  /** The logical id behind those of the nested stacks that it is in: `Web/Server`. */
  readonly path: string;
  readonly type: string;
  /** The properties, resolved, checked against AWS's schema, and converted to the schema's types. */
  readonly properties: Properties;
  readonly metadata: JsonObject | undefined;
  /** The stack's tags and the three `aws:cloudformation:` ones. */
  readonly stackTags: Tag[];
  /** An idempotency token, which is the same for every run of this operation. */
  readonly token: string;
  /** When the operation's first run began, in epoch milliseconds. */
  readonly startedAt: number;
  /** The clock that a template's time-outs run on. */
  readonly clock: Clock;
  /** Says by how much to stretch a time-out that waits for guests. It grows when an emulated one starts. */
  timeFactor(): number;
  /** The physical id is undefined until `identify` is called. */
  readonly physicalId: string | undefined;
  /** The attributes that the last create or update returned. */
  readonly attributes: Attributes;
  readonly checkpoint: JsonObject;
  /** Aborted when the operation is cancelled or the server stops. */
  readonly abort: AbortSignal;
  /** Aborted only when the server stops. The operation then runs again, so it must give nothing up. */
  readonly stopping: AbortSignal;
  /** Whether this operation undoes a failed one. */
  readonly rollingBack: boolean;
  readonly creationPolicy: JsonObject | undefined;
  /** In a rollback, this is the UpdatePolicy of the template that is being restored. */
  readonly updatePolicy: JsonObject | undefined;
  readonly signals: SignalInbox;
  readonly shortcuts: Shortcuts;
  readonly child: ChildStack;

  /** Returns the Metadata of another resource of the stack, once work on that resource has begun. */
  metadataOf(logicalId: string): JsonObject | undefined;
  /** Returns the values that this resource took from others of the stack, each named by its attribute or as `Ref`. */
  readings(): Reading[];
  /** Lists the resources that the template calls for, this one among them. */
  declared(): DeclaredResource[];
  /** Records the physical id and returns it. Call it in the same turn as the store write that made the thing. */
  identify(physicalId: string): string;
  /**
   * Says that an update has made another physical resource, for a handler with `choosesReplacement`. The cleanup
   * deletes the old one, and a rollback the new one.
   */
  replaceWith(physicalId: string): void;
  saveCheckpoint(values: JsonObject): void;
  /**
   * Returns `<stack>-<logical id>-<suffix>`, shortened to fit. The name is the same for every run of this operation.
   */
  generateName(maxLength: number): string;
  /** Adds an `_IN_PROGRESS` stack event with this reason. */
  report(reason: string): void;
  /** Tells live clients what is happening now. It is not stored. */
  progress(line: string): void;
  notice(notice: Notice): void;
  /** Lets the CreationPolicy of the stack's resources with these logical ids or types pass without a signal, when nothing boots. */
  assumeSignals(targets: Iterable<string>): void;
  /** Waits for the stack's resources of these types that are being created without waiting for this one or for a signal. */
  siblingsSettled(types: readonly string[]): Promise<void>;
}

export type ExistingResource<Properties> = Resource<Properties> & { readonly physicalId: string };

/**
 * The behaviour of a resource type. Each method is safe to run twice. A service's `ApiError` fails the resource in
 * AWS's usual wording; throw `ResourceFailure` to give the whole reason.
 */
export interface ResourceHandler<Properties, Services> {
  create(resource: Resource<Properties>, services: Services): Attributes | Promise<Attributes>;
  /** Makes the resource match `resource.properties`, in place. A rollback calls it with the two sets swapped. */
  update(
    resource: ExistingResource<Properties>,
    services: Services,
    previous: Properties,
  ): Attributes | Promise<Attributes>;
  /**
   * The engine also calls this after a failed `create`, if that got as far as `identify`. Deleting what is gone
   * succeeds.
   */
  delete(
    resource: ExistingResource<Properties>,
    services: Services,
    policy?: 'Delete' | 'Snapshot',
  ): void | Promise<void>;
  /** Says whether a delete under the `Snapshot` policy would keep the thing's data. The default is no. */
  snapshotsData?(physicalId: string, region: string, services: Services): boolean;
  /** Returns the attributes as they are now, for a type whose attributes other resources can change. */
  read?(physicalId: string, services: Services): Attributes | undefined;
  /** Says whether a change replaces the resource, for a property whose schema says that it may. The default is no. */
  replaces?(property: string, previous: Properties, next: Properties, updatePolicy?: JsonObject): boolean;
  /** Only `update` can tell whether a change replaces the resource, and it does so with `replaceWith`. */
  choosesReplacement?: boolean;
  /** The property that holds a name of the user's choosing, which forbids replacement while it stays the same. */
  nameProperty?: string;
  /** The properties and the attributes whose values are masked wherever the stack or its guests show them. */
  secretProperties?: readonly string[];
  secretAttributes?: readonly string[];
  /** The engine holds the resource in progress until its CreationPolicy is met. */
  acceptsSignals?: boolean;
  /** Without this, a signal counts only if its unique id is the physical id. */
  countsAnySignal?: boolean;
  /**
   * Lists the instances whose signals count, for a type that stands for several. Such a handler waits for them itself.
   */
  signalSenders?(physicalId: string, region: string, services: Services): string[];
  /** For the refusal of a signal to this type: what AWS calls the type there, and what to do instead. */
  refusesSignals?: { typeName: string; cure(logicalId: string): string };
  /** Describes the nested stack that a resource of this type stands for, so that a change set can look inside it. */
  childRequest?(properties: Properties): ChildRequest;
  /** The type is validated and given an id and attributes, and does nothing. */
  recorded?: boolean;
}

/**
 * Whose permissions a stack operation has: its service role's, or else its caller's. An operation with no deployer has
 * the account's. A caller is stored without its keys, so the operation outlives its session, as on AWS.
 */
export type Deployer = { kind: 'service-role'; arn: string } | { kind: 'principal'; arn: string; userId: string };

/** The call to a handler that a deployer must be allowed. A replacement is a create and, later, a delete. */
export type Step =
  | { action: 'create' }
  | { action: 'update'; previous: JsonObject; previousStackTags: Tag[] }
  | { action: 'delete'; snapshot: boolean };

/** A service's refusal of a call that CloudFormation makes for the deployer. */
export class MissingPermission extends ApiError {
  /** `path` starts at the resource's own entry in the template, or at `Resources` if the fault is in another's. */
  constructor(
    refusal: ApiError,
    explanation: string,
    readonly path: JsonPath = [],
  ) {
    super(refusal.code, refusal.message, { status: refusal.status, explanation });
  }
}

export class ResourceFailure extends Error {
  /** `path` starts at the resource's own entry in the template. */
  constructor(
    reason: string,
    readonly details: { rule?: string; explanation?: string; path?: JsonPath } = {},
  ) {
    super(reason);
  }
}
