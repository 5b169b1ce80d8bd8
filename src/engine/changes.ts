import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type Json, type JsonObject } from '../protocol/json.ts';
import { type BoundResource, type BoundTemplate, type ResolvedResource, UNKNOWN } from '../template/model.ts';
import { changedKeys, replacementRule, tagsChanged } from './difference.ts';
import type { Definition, ResourceRecord } from './records.ts';

export type Replacement = 'True' | 'False' | 'Conditional';

/** One reason why one part of a resource changes, in the terms of DescribeChangeSet. */
export interface ChangeDetail {
  attribute: 'Properties' | 'Metadata' | 'Tags' | 'DeletionPolicy' | 'UpdateReplacePolicy';
  name?: string;
  recreation: 'Never' | 'Conditionally' | 'Always';
  evaluation: 'Static' | 'Dynamic';
  source?: 'DirectModification' | 'ParameterReference' | 'ResourceReference' | 'ResourceAttribute' | 'Automatic';
  causingEntity?: string;
  before?: Json;
  after?: Json;
}

export interface ResourceChange {
  action: 'Add' | 'Modify' | 'Remove';
  logicalId: string;
  type: string;
  physicalId?: string;
  replacement?: Replacement;
  policyAction?: 'Delete' | 'Retain' | 'Snapshot' | `ReplaceAnd${'Delete' | 'Retain' | 'Snapshot'}`;
  details: ChangeDetail[];
  before?: JsonObject;
  after?: JsonObject;
  /** Of a nested stack. */
  changeSetId?: string;
}

/** Two definitions of a stack, and the changes found so far, which go in the order of deployment. */
export interface Comparison {
  before?: { definition: Definition; template: BoundTemplate };
  after: { definition: Definition; template: BoundTemplate };
  changes: Map<string, ResourceChange>;
  /** Properties that are written the same and will read another value. */
  outdated(record: ResourceRecord): string[];
}

type Cause = Pick<ChangeDetail, 'evaluation' | 'source' | 'causingEntity'>;

const RECREATION = { yes: 'Always', maybe: 'Conditionally', no: 'Never' } as const;

/** What would differ in a deployed resource, and why. */
export function detailsOf(
  comparison: Comparison,
  record: ResourceRecord,
  resource: BoundResource,
  resolved: ResolvedResource,
): ChangeDetail[] {
  const written = comparison.before?.template.resources.get(record.logicalId)?.definition ?? {};
  const property = (definition: JsonObject, name: string): Json | undefined =>
    isJsonObject(definition.Properties) ? definition.Properties[name] : undefined;

  const changed = [...changedKeys(record.resolved.properties, resolved.properties), ...comparison.outdated(record)];
  const details = [...new Set(changed)].flatMap((name): ChangeDetail[] => {
    const values = { before: record.resolved.properties[name], after: resolved.properties[name] };
    const recreation = RECREATION[replacementRule(record.type, name)];
    const causes = causesOf(comparison, property(written, name), property(resource.definition, name), values.after);
    return causes.map((cause) => ({ attribute: 'Properties', name, recreation, ...values, ...cause }));
  });
  const addOther = (attribute: ChangeDetail['attribute'], causes: Cause[], before?: Json, after?: Json): void => {
    details.push(...causes.map((cause) => ({ attribute, recreation: 'Never' as const, before, after, ...cause })));
  };

  if (!isDeepStrictEqual(record.resolved.metadata, resolved.metadata)) {
    const causes = causesOf(comparison, written.Metadata, resource.definition.Metadata, resolved.metadata);
    addOther('Metadata', causes, record.resolved.metadata, resolved.metadata);
  }
  if (tagsChanged(record, comparison.after.definition.tags)) addOther('Tags', [{ evaluation: 'Static' }]);
  const direct: Cause[] = [{ evaluation: 'Static', source: 'DirectModification' }];
  if (record.deletionPolicy !== resource.deletionPolicy) {
    addOther('DeletionPolicy', direct, record.deletionPolicy, resource.deletionPolicy);
  }
  if (record.updateReplacePolicy !== resource.updateReplacePolicy) {
    addOther('UpdateReplacePolicy', direct, record.updateReplacePolicy, resource.updateReplacePolicy);
  }
  return details;
}

export function replacementOf(details: ChangeDetail[]): Replacement {
  if (details.some(({ recreation, evaluation }) => recreation === 'Always' && evaluation === 'Static')) return 'True';
  return details.some(({ recreation }) => recreation !== 'Never') ? 'Conditional' : 'False';
}

function causesOf(
  { before, after, changes }: Comparison,
  oldText: Json | undefined,
  newText: Json | undefined,
  newValue: Json | undefined,
): Cause[] {
  const causes = new Map<string, Cause>();
  const add = (cause: Cause): void => void causes.set(`${cause.source} ${cause.causingEntity}`, cause);
  for (const reference of after.template.referencesOf(newText)) {
    if (reference.kind === 'import') continue;
    const { name } = reference;
    const change = changes.get(name);
    if (reference.kind === 'parameter') {
      const [was, is] = [before?.definition.parameters[name], after.definition.parameters[name]];
      if (!was || (was.value === is?.value && was.resolvedValue === is.resolvedValue)) continue;
      add({ evaluation: 'Static', source: 'ParameterReference', causingEntity: name });
      add({ evaluation: 'Dynamic', source: 'DirectModification' });
    } else if (change && change.action !== 'Add') {
      const evaluation = change.replacement === 'True' ? 'Static' : 'Dynamic';
      if (reference.kind === 'attribute') {
        add({ evaluation, source: 'ResourceAttribute', causingEntity: `${name}.${reference.attribute}` });
      } else if (change.replacement !== 'False') add({ evaluation, source: 'ResourceReference', causingEntity: name });
    }
  }
  if (causes.size === 0 || !isDeepStrictEqual(oldText, newText)) {
    const rewritten = !isDeepStrictEqual(oldText, newText);
    const known = rewritten || !JSON.stringify(newValue ?? null).includes(UNKNOWN);
    add({ evaluation: known ? 'Static' : 'Dynamic', source: 'DirectModification' });
  }
  return [...causes.values()];
}
