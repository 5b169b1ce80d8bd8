import type * as Aws from '@aws-sdk/client-cloudformation';
import type { ChangeDetail, ChangeSet, ResourceChange } from '../../../engine/state/change-set-store.ts';
import type { Json } from '../../../lib/json.ts';
import { type Masker, maskedJson, maskedValue } from '../../../store/redactor.ts';

// These functions convert change sets to the API's replies.

export function changeSetSummaryShape(changeSet: ChangeSet): Aws.ChangeSetSummary {
  return {
    StackId: changeSet.stackId,
    StackName: changeSet.stackName,
    ChangeSetId: changeSet.id,
    ChangeSetName: changeSet.name,
    ExecutionStatus: changeSet.executionStatus,
    Status: changeSet.status,
    StatusReason: changeSet.statusReason,
    CreationTime: new Date(changeSet.createdAt),
    Description: changeSet.description,
    IncludeNestedStacks: changeSet.includeNestedStacks,
    ParentChangeSetId: changeSet.parent?.id,
    RootChangeSetId: changeSet.parent?.rootId,
  };
}

/** Returns the reason that AWS gives beside property values, when it could not resolve them all. */
export function incompleteValuesWarning({ missingImport }: ChangeSet, mask: Masker): string | undefined {
  if (!missingImport) return undefined;
  const cause = `ChangeSet creation failed for resource [${missingImport.logicalId}] because: No export named ${mask(missingImport.exportName)}`;
  return `[WARN] --include-property-values option can return incomplete ChangeSet data because: ${cause}`;
}

/** Property values are shown only if `mask` is given. */
export function changesShape(changes: ResourceChange[], mask: Masker | undefined): Aws.Change[] {
  const inPlace = new Set(changes.filter((each) => each.replacement === 'False').map((each) => each.logicalId));
  // Where AWS shows values, it takes a resource that is updated in place to keep its attributes.
  const readsKeptAttribute = ({ source, causingEntity = '' }: ChangeDetail): boolean =>
    source === 'ResourceAttribute' && inPlace.has(causingEntity.split('.')[0] ?? '');
  return changes
    .filter(({ details }) => !mask || details.length === 0 || !details.every(readsKeptAttribute))
    .map((change) => changeShape(change, mask));
}

function changeShape(change: ResourceChange, mask: Masker | undefined): Aws.Change {
  const details = change.details.toSorted((a, b) => rankOf(a) - rankOf(b));
  return {
    Type: 'Resource',
    ResourceChange: {
      Action: change.action,
      LogicalResourceId: change.logicalId,
      PhysicalResourceId: change.physicalId,
      ResourceType: change.type,
      Replacement: change.replacement,
      PolicyAction: change.policyAction,
      Scope: [...new Set(details.map(({ attribute }) => attribute))],
      Details: (mask ? withUnknownValues(details) : details).map((detail) => detailShape(detail, mask)),
      ChangeSetId: change.changeSetId,
      BeforeContext: mask && valueText(change.before, mask),
      AfterContext: mask && valueText(change.after, mask),
    },
  };
}

/** AWS lists edits and what is certain first, and Metadata before Properties. */
function rankOf({ evaluation, attribute, rewritten }: ChangeDetail): number {
  return (rewritten ? 0 : evaluation === 'Static' ? 2 : 4) + (attribute === 'Metadata' ? 0 : 1);
}

/**
 * When AWS shows values, it also reports a value that another resource decides as a direct modification, and lists
 * direct modifications first.
 */
function withUnknownValues(details: ChangeDetail[]): ChangeDetail[] {
  const targetOf = ({ attribute, name }: ChangeDetail): string => `${attribute}/${name}`;
  const direct = details.filter(({ source }) => source === 'DirectModification');
  const others = details.filter((detail) => !direct.includes(detail));
  for (const detail of others) {
    if (!detail.source?.startsWith('Resource') || direct.some((each) => targetOf(each) === targetOf(detail))) continue;
    direct.push({ ...detail, source: 'DirectModification', evaluation: 'Dynamic', causingEntity: undefined });
  }
  return [...direct, ...others];
}

function detailShape(detail: ChangeDetail, mask: Masker | undefined): Aws.ResourceChangeDetail {
  const { attribute, name, before, after } = detail;
  const target: Aws.ResourceTargetDefinition = {
    Attribute: attribute,
    Name: name,
    RequiresRecreation: detail.recreation,
  };
  if (mask && (before ?? after) !== undefined) {
    target.Path = name === undefined ? `/${attribute}` : `/${attribute}/${name}`;
    target.BeforeValue = valueText(before, mask);
    target.AfterValue = valueText(after, mask);
    target.AttributeChangeType = before === undefined ? 'Add' : after === undefined ? 'Remove' : 'Modify';
  }
  return {
    Target: target,
    Evaluation: detail.evaluation,
    ChangeSource: detail.source,
    CausingEntity: detail.causingEntity,
  };
}

function valueText(value: Json | undefined, mask: Masker): string | undefined {
  if (value === undefined) return undefined;
  return typeof value === 'string' ? maskedValue(value, mask) : maskedJson(value, mask);
}
