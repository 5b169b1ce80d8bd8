import { isDeepStrictEqual } from 'node:util';
import { isJsonObject, type Json, type JsonObject } from '../../lib/json.ts';
import { type BoundResource, type BoundTemplate, type ResolvedResource, UNKNOWN } from '../../template/model.ts';
import type { ChangeDetail, Replacement, ResourceChange } from '../state/change-set-store.ts';
import type { Definition, ResourceRecord } from '../state/records.ts';
import { changedKeys, replacementRule, tagsChanged } from './difference.ts';

/** Two definitions of a stack, and the changes found so far, which go in the order of deployment. */
export interface Comparison {
  before?: { definition: Definition; template: BoundTemplate };
  after: { definition: Definition; template: BoundTemplate };
  changes: Map<string, ResourceChange>;
  /** Lists the properties whose text is unchanged but whose SSM parameter now has another value. */
  outdated(record: ResourceRecord): string[];
}

type Cause = Pick<ChangeDetail, 'evaluation' | 'source' | 'causingEntity' | 'rewritten'>;

const RECREATION = { yes: 'Always', maybe: 'Conditionally', no: 'Never' } as const;

/** Lists what would differ in a deployed resource, and why. */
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
  const rewritten = !isDeepStrictEqual(oldText, newText);
  let readsNewValue = false;
  for (const reference of after.template.referencesOf(newText)) {
    if (reference.kind === 'import') continue;
    const { name } = reference;
    const change = changes.get(name);
    if (reference.kind === 'parameter') {
      // An SSM-typed parameter counts as changed only if it names another SSM parameter.
      if (before?.definition.parameters[name]?.value === after.definition.parameters[name]?.value) continue;
      readsNewValue = true;
      add({ evaluation: 'Static', source: 'ParameterReference', causingEntity: name });
    } else if (change && change.action !== 'Add') {
      const evaluation = change.replacement === 'True' ? 'Static' : 'Dynamic';
      if (reference.kind === 'attribute') {
        add({ evaluation, source: 'ResourceAttribute', causingEntity: `${name}.${reference.attribute}` });
      } else if (change.replacement !== 'False') add({ evaluation, source: 'ResourceReference', causingEntity: name });
    }
  }
  if (readsNewValue) add({ evaluation: 'Dynamic', source: 'DirectModification', rewritten });
  else if (causes.size === 0 || rewritten) {
    const known = rewritten || !JSON.stringify(newValue ?? null).includes(UNKNOWN);
    add({ evaluation: known ? 'Static' : 'Dynamic', source: 'DirectModification' });
  }
  return [...causes.values()];
}
