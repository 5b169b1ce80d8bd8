import type * as Aws from '@aws-sdk/client-cloudformation';
import { shownTimeOf } from '../../../engine/state/journal.ts';
import type { Definition, ResourceRecord, Stack, StackEvent } from '../../../engine/state/records.ts';
import { capabilitiesOf } from '../../../engine/state/transition.ts';
import { MASK } from '../../../lib/mask.ts';
import { type Masker, maskedJson } from '../../../store/redactor.ts';

// These functions convert the engine's records to the API's replies.

const NOT_CHECKED = 'NOT_CHECKED';

function dateOf(time: number | undefined): Date | undefined {
  return time === undefined ? undefined : new Date(time);
}

/** AWS leaves some empty lists out of its replies. */
export function unlessEmpty<T>(items: T[] | undefined): T[] | undefined {
  return items?.length ? items : undefined;
}

export function parametersShape(definition: Definition | undefined): Aws.Parameter[] | undefined {
  return unlessEmpty(
    Object.entries(definition?.parameters ?? {}).map(([ParameterKey, { value, resolvedValue, noEcho }]) => ({
      ParameterKey,
      ParameterValue: noEcho ? MASK : value,
      ResolvedValue: noEcho && resolvedValue !== undefined ? MASK : resolvedValue,
    })),
  );
}

function stackBasics(stack: Stack): Omit<Aws.StackSummary, 'TemplateDescription'> {
  return {
    StackId: stack.id,
    StackName: stack.name,
    CreationTime: new Date(stack.createdAt),
    LastUpdatedTime: dateOf(stack.updatedAt),
    DeletionTime: dateOf(stack.deletedAt),
    StackStatus: stack.status,
    StackStatusReason: stack.statusReason,
    ParentId: stack.parent?.id,
    RootId: stack.parent?.rootId,
    DriftInformation: { StackDriftStatus: NOT_CHECKED },
    LastOperations: stack.lastOperations?.map(({ id, type }) => ({ OperationType: type, OperationId: id })),
  };
}

export function stackSummaryShape(stack: Stack): Aws.StackSummary {
  return { ...stackBasics(stack), TemplateDescription: stack.definition?.description };
}

export function stackShape(stack: Stack): Aws.Stack {
  const { definition } = stack;
  const deleted = stack.status === 'DELETE_COMPLETE';
  const outputs = stack.outputs.map(({ key, value, description, exportName }) => ({
    OutputKey: key,
    OutputValue: value,
    Description: description,
    ExportName: exportName,
  }));
  return {
    ...stackBasics(stack),
    ChangeSetId: deleted || stack.status === 'ROLLBACK_COMPLETE' ? undefined : stack.changeSetId,
    Description: definition?.description,
    Parameters: parametersShape(definition),
    RollbackConfiguration: definition?.rollbackConfiguration ?? {},
    DisableRollback: stack.disableRollback,
    NotificationARNs: definition?.notificationArns ?? [],
    TimeoutInMinutes: stack.timeoutInMinutes,
    Capabilities: unlessEmpty(capabilitiesOf(stack) as Aws.Capability[] | undefined),
    Outputs: unlessEmpty(outputs),
    RoleARN: definition?.roleArn,
    Tags: definition?.tags ?? [],
    EnableTerminationProtection: deleted ? undefined : stack.terminationProtection,
  };
}

export function resourceShape(record: ResourceRecord): Aws.StackResourceSummary {
  return {
    LogicalResourceId: record.logicalId,
    PhysicalResourceId: record.physicalId,
    ResourceType: record.type,
    LastUpdatedTimestamp: new Date(record.updatedAt),
    ResourceStatus: record.status,
    ResourceStatusReason: record.statusReason,
    DriftInformation: { StackResourceDriftStatus: NOT_CHECKED },
  };
}

export function eventShape(stack: Stack, event: StackEvent, mask: Masker): Aws.StackEvent {
  return {
    StackId: stack.id,
    EventId: event.id,
    StackName: stack.name,
    OperationId: event.operationId,
    LogicalResourceId: event.logicalId,
    PhysicalResourceId: event.physicalId,
    ResourceType: event.type,
    Timestamp: new Date(shownTimeOf(event)),
    ResourceStatus: event.status as Aws.ResourceStatus,
    ResourceStatusReason: event.reason,
    ResourceProperties: event.properties && maskedJson(event.properties, mask),
    ClientRequestToken: event.clientToken,
  };
}
