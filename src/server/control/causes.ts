import { place } from '../../diagnose/place.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/records.ts';
import type { Diagnosis } from '../../protocol/control.ts';
import type { Parts } from '../parts.ts';
import { type Failure, failuresSince, isAboutSignals, sourceOf } from './failures.ts';
import { diagnoseGuests } from './guest-causes.ts';
import { resourcePath } from './targets.ts';

/** The causes of what failed in a stack and its nested stacks since a time, without what only followed from them. */
export async function causesSince(parts: Parts, root: Stack, startedAt: number): Promise<Diagnosis[]> {
  const { engine } = parts;
  const failures = failuresSince(engine, root, startedAt);
  const [first] = failures;
  // When something else failed first, the rollback cut the guests short and their failures mean nothing.
  const inGuests = !first || isAboutSignals(first) ? await diagnoseGuests(parts, root, startedAt, first) : [];
  const others = failures.filter((failure) => inGuests.length === 0 || !isAboutSignals(failure));
  const mask = engine.redactor.maskerFor(root.id);
  return [...inGuests, ...others.map((failure) => diagnoseEvent(engine, failure))].map((diagnosis) => ({
    ...diagnosis,
    message: mask(diagnosis.message),
    output: diagnosis.output && mask(diagnosis.output),
    excerpt: diagnosis.excerpt && { ...diagnosis.excerpt, text: mask(diagnosis.excerpt.text) },
  }));
}

function diagnoseEvent(engine: Engine, { stack, event, cause }: Failure): Diagnosis {
  const ofStack = event.physicalId === stack.id;
  const parentPath = stack.parent
    ? resourcePath(engine, engine.stacks.get(stack.parent.id), stack.parent.logicalId)
    : null;
  return {
    resource: ofStack ? parentPath : resourcePath(engine, stack, event.logicalId),
    ...place(sourceOf(engine, cause), cause.path, cause.position),
    cause: cause.rule,
    message: cause.explanation ?? event.reason ?? '',
    reason: cause.explanation && event.reason,
  };
}
