import type { JsonObject, JsonPath } from '../../lib/json.ts';
import type { ResourceStatus, StackStatus } from '../../lib/statuses.ts';
import type { Diagnostic, Position } from '../../template/diagnostic.ts';
import type { ParameterValue, RemovalPolicy, ResolvedOutput, ResolvedResource } from '../../template/model.ts';
import type { Attributes, Deployer, Shortcuts, Tag } from '../contract.ts';

// These are the engine's stored records. A change to their shape needs a migration, unless it adds an optional member.

/** Where `stackyard up` read a template, and the texts of the local files it refers to, by absolute path. */
export interface Origin {
  file: string;
  textIds: Record<string, string>;
}

/** What a create, an update or a change set asks a stack to be. */
export interface Definition {
  templateId: string;
  /** The template after its transforms, if it has any. */
  processedTemplateId?: string;
  /** Why a transform failed. AWS accepts such a definition, and fails it when it is deployed. */
  transformFailure?: Diagnostic;
  origin?: Origin;
  description?: string;
  parameters: Record<string, ParameterValue>;
  tags: Tag[];
  capabilities: string[];
  notificationArns: string[];
  roleArn?: string;
  rollbackConfiguration?: JsonObject;
}

/** A create or an update as it was asked for. */
export interface StackRequest {
  definition: Definition;
  disableRollback: boolean;
  askedAt: number;
}

export type OnFailure = 'ROLLBACK' | 'DELETE' | 'DO_NOTHING';

/** The request that a stack is carrying out, or last carried out. */
export interface Operation {
  action:
    | 'CreateStack'
    | 'UpdateStack'
    | 'DeleteStack'
    | 'CancelUpdateStack'
    | 'RollbackStack'
    | 'ContinueUpdateRollback';
  onFailure: OnFailure;
  deployer?: Deployer;
  clientToken?: string;
  /** When the stack's creation times out, by the `Clock`. */
  deadline?: number;
  /** Resources to leave as they are: `RetainResources` of a delete, `ResourcesToSkip` of a rollback. */
  skip?: string[];
  forceDelete?: boolean;
  retainExceptOnCreate?: boolean;
  /** A create that failed under `OnFailure: DO_NOTHING` cannot be retried, unlike one under `DisableRollback`. */
  refusesRetry?: boolean;
  /** Whether this is a child's delete that is part of its parent's rollback. */
  undoesCreation?: boolean;
  policyOverride?: string;
  shortcuts?: Shortcuts;
  /** The token of the parent's work on this stack. It is set only while the parent drives the stack. */
  parentToken?: string;
}

export interface OperationEntry {
  id: string;
  type: 'CREATE_STACK' | 'UPDATE_STACK' | 'DELETE_STACK' | 'ROLLBACK' | 'CONTINUE_ROLLBACK';
}

export interface StackIdentity {
  id: string;
  name: string;
  region: string;
  strict: boolean;
}

export interface Stack extends StackIdentity {
  status: StackStatus;
  statusReason?: string;
  /** This id changes with every status, so that a resumed phase knows which resources it has already handled. */
  phaseId: string;
  /** This id marks the operation's events, so that the CDK can tell this deployment's failures from earlier ones. */
  operationId?: string;
  /** The last create, update or delete, after its latest rollback if it has had one. */
  lastOperations?: OperationEntry[];
  /** The capabilities that were last acknowledged. AWS goes on showing them, but each request must give its own. */
  shownCapabilities?: string[];
  createdAt: number;
  updatedAt?: number;
  /** When its resources began to be deleted, by request or by the rollback of its creation. */
  deletedAt?: number;
  /** The definition is absent while the stack only holds a change set. */
  definition?: Definition;
  /** The last definition that was fully deployed, to which a rollback returns. */
  stableDefinition?: Definition;
  /** The last update, if it did not become `definition` because it was rolled back or changed nothing. */
  unappliedRequest?: StackRequest;
  operation?: Operation;
  outputs: ResolvedOutput[];
  parent?: { id: string; logicalId: string; rootId: string };
  disableRollback: boolean;
  timeoutInMinutes?: number;
  terminationProtection: boolean;
  policy?: string;
  /** The change set that its last create or update came from. */
  changeSetId?: string;
  /** The real path of the template that the command line last deployed to it, on that client's machine. */
  file?: string;
}

/** A call to a handler that has begun and not ended. */
export interface Work {
  action: 'create' | 'replace' | 'update' | 'delete';
  token: string;
  startedAt: number;
  checkpoint: JsonObject;
  /** For an update, the properties before it. */
  previous?: JsonObject;
  /** For an update, the stack's tags before it. */
  previousTags?: Tag[];
  /** Whether the deployer was allowed it. A resumed handler is not asked again, since it may have done part already. */
  authorized?: boolean;
  /** For an update that may turn out to be a replacement, the record before it. */
  original?: ResourceRecord;
  /** When the handler returned and the wait for signals began, by the `Clock`. */
  signalsAwaitedSince?: number;
}

/** One physical resource. A replacement makes a new record under the same logical id and retires this one. */
export interface ResourceRecord {
  id: string;
  logicalId: string;
  type: string;
  status: ResourceStatus;
  statusReason?: string;
  updatedAt: number;
  physicalId?: string;
  attributes: Attributes;
  /** The resource as the template gives it, with dynamic references unresolved. Updates compare this. */
  resolved: ResolvedResource;
  /** The properties that the handler is given. */
  properties: JsonObject;
  /** The values that its `ssm` references without a version resolved to. */
  ssmReadings?: { property: string; name: string; value: string }[];
  tags: Tag[];
  /** The ids of the records that it depends on. With logical ids, old and new records together could form a cycle. */
  dependsOn: string[];
  /**
   * The earlier dependencies of a nested stack that awaits its cleanup. The resources that it will delete may still
   * need them.
   */
  dependedOn?: string[];
  deletionPolicy?: RemovalPolicy;
  updateReplacePolicy?: RemovalPolicy;
  /** It was only recorded, and stays so until it is replaced, even if a later release makes its type real. */
  recorded?: boolean;
  /** Whether its creation completed. */
  created: boolean;
  /** Its properties never got as far as a handler. Once it is rolled back, AWS denies that it was in the stack. */
  refused?: boolean;
  /** An update began and did not complete, so the real thing may match neither set of properties. */
  partlyUpdated?: boolean;
  /** A `replaced` resource waits for the cleanup, and a rollback restores it. Its successor is then `abandoned`. */
  retired?: 'replaced' | 'abandoned';
  /** The last phase that brought it in line with a definition, or failed on it. */
  phaseId?: string;
  work?: Work;
}

/** Our account of a failure, beside AWS's reason. */
export interface Cause {
  rule: string;
  explanation?: string;
  path: JsonPath;
  position?: Position;
  templateId?: string;
  file?: string;
}

export interface StackEvent {
  id: string;
  /** The key orders a stack's events. */
  key: string;
  stackId: string;
  logicalId: string;
  physicalId: string;
  type: string;
  status: StackStatus | ResourceStatus;
  reason?: string;
  /** When the event happened. Compare this with other times. */
  timestamp: number;
  /** The later time that the API gives, if that is needed to keep it after the event before. */
  shownTime?: number;
  operationId?: string;
  clientToken?: string;
  properties?: JsonObject;
  cause?: Cause;
}
