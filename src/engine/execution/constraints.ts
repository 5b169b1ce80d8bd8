import { isDeepStrictEqual } from 'node:util';
import { validationError } from '../../lib/api-error.ts';
import { isJsonObject, type Json, type JsonPath } from '../../lib/json.ts';
import { isKnown, type Refusal, type Violation } from '../../template/constraints/inspection.ts';
import { uniqueProperties } from '../../template/constraints/unique-names.ts';
import { violationsOf } from '../../template/constraints/violations.ts';
import { textOf } from '../../template/values.ts';
import { ResourceFailure } from '../contract.ts';
import type { ResourceRecord, Work } from '../state/records.ts';
import { handlerMessage } from './failure.ts';
import type { Phase } from './phase.ts';

/**
 * Holds a resource that is about to be made or changed to AWS's constraints, and notes the doubtful ones. Where only a
 * service knows how it words a refusal, a real type's handler has the first word: the refusal is then returned, to be
 * thrown if the handler finds nothing.
 */
export function applyConstraints(phase: Phase, record: ResourceRecord, work: Work): ResourceFailure | undefined {
  // A rollback restores what was accepted before.
  if (phase.rollingBack) return undefined;
  const { engine, stack } = phase;
  const isNew = ({ path }: Violation): boolean =>
    !work.previous || !isDeepStrictEqual(valueAt(work.previous, path), valueAt(record.properties, path));
  const violations = violationsOf(record.type, record.properties, stack.region).filter(
    (violation) => !isExempt(phase, record, violation),
  );
  const earlier = work.previous ? violationsOf(record.type, work.previous, stack.region) : [];
  // What AWS has retired since a resource was made does not stop an update that leaves it alone.
  const refused = violations.find(
    (violation) =>
      violation.refusal && (isNew(violation) || !earlier.some((each) => isDeepStrictEqual(each, violation))),
  );
  for (const { refusal, explanation: message, path } of violations) {
    if (!refusal)
      engine.journal.addNotice(stack, record.logicalId, { kind: 'note', message, path: ['Properties', ...path] });
  }
  const failure = refused?.refusal && failureOf(record, refused, refused.refusal);
  if (failure && (isRecorded(phase, record) || refused.refusal?.by !== 'unworded')) throw failure;
  if (isRecorded(phase, record)) refuseTakenName(phase, record);
  return failure;
}

function failureOf(record: ResourceRecord, { rule, path, explanation }: Violation, refusal: Refusal): ResourceFailure {
  const details = { explanation, path: ['Properties', ...path] };
  if (refusal.by === 'schema') {
    const reason = `Properties validation failed for resource ${record.logicalId} with message: [${refusal.message}]`;
    return new ResourceFailure(reason, { ...details, rule });
  }
  const reason = handlerMessage(record, validationError(refusal.message));
  return new ResourceFailure(reason, { ...details, rule: 'service-refused' });
}

function isRecorded({ engine }: Phase, { type, recorded }: ResourceRecord): boolean {
  return engine.environment.handlerFor(type, recorded).recorded === true;
}

/** A shorter value is too likely to occur by chance in another. */
const SHORTEST_DISTINCT = 8;

/** Says whether the value at fault is not the one that AWS would see, because Stackyard made it up or looked it up. */
function isExempt(phase: Phase, record: ResourceRecord, { rule, path, isOfPattern }: Violation): boolean {
  const text = textOf(valueAt(record.properties, path));
  if (text === undefined || rule === 'property-combination') return false;
  if (isOfPattern && !isKnown(valueAt(record.resolved.properties, path))) return true;
  if (isOfPattern && /\.(localhost|invalid)\b|\b127(\.\d+){3}\b/.test(text)) return true;
  // Values reach a stack from others too, as imports and as a nested stack's parameters and outputs.
  const { engine, stack } = phase;
  const sources = engine.stacks
    .live(stack.region)
    .flatMap(({ id }) => engine.resources.list(id))
    .filter((other) => other.id !== record.id && isRecorded(phase, other));
  return sources.some((other) =>
    inventedValues(other).some((value) =>
      value.length < SHORTEST_DISTINCT ? value === text && record.dependsOn.includes(other.id) : text.includes(value),
    ),
  );
}

function inventedValues({ physicalId, attributes, properties }: ResourceRecord): string[] {
  const given = Object.values(properties).map(textOf);
  return [physicalId, ...Object.values(attributes).flat()].flatMap((value) => {
    const text = textOf(value);
    return text === undefined || given.includes(text) ? [] : text;
  });
}

/** A real type's service knows its names. Those of recorded types are only in the stacks' records. */
function refuseTakenName({ engine, stack }: Phase, record: ResourceRecord): void {
  const properties = uniqueProperties(record.type);
  const property = properties.at(-1) ?? '';
  const name = textOf(record.properties[property]);
  if (!name || record.physicalId !== undefined) return;
  for (const { id, name: stackName } of engine.stacks.live(stack.region)) {
    const owner = [...engine.resources.list(id), ...engine.resources.retired(id)].find(
      (other) =>
        other.type === record.type &&
        other.physicalId !== undefined &&
        !(id === stack.id && other.logicalId === record.logicalId) &&
        properties.every((each) => isDeepStrictEqual(other.properties[each], record.properties[each])),
    );
    if (!owner) continue;
    throw new ResourceFailure(`${name} already exists in stack ${id}`, {
      rule: 'duplicate-name',
      explanation: `${owner.logicalId} of the stack ${stackName} has the same ${property}, which must be unique. Choose another, or leave it out where CloudFormation can make one.`,
      path: ['Properties', property],
    });
  }
}

function valueAt(root: Json, path: JsonPath): Json | undefined {
  return path.reduce<Json | undefined>(
    (value, step) => (Array.isArray(value) ? value[Number(step)] : isJsonObject(value) ? value[step] : undefined),
    root,
  );
}
