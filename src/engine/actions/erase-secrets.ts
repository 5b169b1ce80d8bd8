import { MASK } from '../../lib/mask.ts';
import { type Masker, maskedMembers } from '../../store/redactor.ts';
import type { Engine } from '../engine.ts';
import type { Definition, Stack } from '../state/records.ts';

/** A deleted stack can still be described for 90 days. This overwrites the secrets in all that is kept of it. */
export function eraseSecretsOfDeleted(engine: Engine, stack: Stack, mask: Masker): void {
  const erased = (definition: Definition, isNested = stack.parent !== undefined): Definition => ({
    ...definition,
    parameters: Object.fromEntries(
      Object.entries(definition.parameters).map(([name, parameter]) => {
        if (parameter.noEcho) return [name, { value: MASK, noEcho: true }];
        // A root stack's plain parameters are as the user typed them, and may be deployed again.
        return [name, isNested ? maskedMembers(parameter, ['value'], mask) : parameter];
      }),
    ),
  });
  const { definition, stableDefinition, unappliedRequest } = stack;
  engine.stacks.update(stack.id, {
    definition: definition && erased(definition),
    stableDefinition: stableDefinition && erased(stableDefinition),
    unappliedRequest: unappliedRequest && { ...unappliedRequest, definition: erased(unappliedRequest.definition) },
    outputs: stack.outputs.map((output) => maskedMembers(output, ['value'], mask)),
  });
  for (const record of [...engine.resources.list(stack.id), ...engine.resources.retired(stack.id)]) {
    const members = ['attributes', 'resolved', 'properties', 'ssmReadings', 'tags', 'statusReason'] as const;
    engine.resources.save(stack.id, maskedMembers({ ...record, work: undefined }, members, mask));
  }
  engine.changeSets.rewriteAllOf(stack, (changeSet) => ({
    ...changeSet,
    definition: erased(changeSet.definition, (changeSet.parent ?? stack.parent) !== undefined),
    changes: changeSet.changes.map((change) => ({
      ...maskedMembers(change, ['before', 'after'], mask),
      details: change.details.map((detail) => maskedMembers(detail, ['before', 'after'], mask)),
    })),
  }));
  engine.journal.eraseSecrets(stack.id, mask);
}
