import type { Engine } from '../../engine/engine.ts';
import type { Cause, Stack, StackEvent } from '../../engine/state/records.ts';
import { place, type Source } from '../causes/place.ts';
import type { Finding } from '../facts.ts';

// This file finds the failures among a stack's events, and the templates and lines that they point to.

/** An event that failed a resource or a stack by itself, and not because another had failed. */
export interface Failure {
  stack: Stack;
  event: Omit<StackEvent, 'properties'>;
  cause: Cause;
}

/** When a stack's last create or update began. */
export function startOf({ updatedAt, createdAt }: Stack): number {
  return updatedAt ?? createdAt;
}

/**
 * The time at which an operation starts. Events are timed to the millisecond, so it lets one pass, or a failure that has
 * just happened would count as the operation's. It blocks, so that the caller's view of its stack stays true.
 */
export function startTime(): number {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
  return Date.now();
}

/** The failures in a stack and its nested stacks, oldest first. */
export function failuresSince(engine: Engine, root: Stack, startedAt: number): Failure[] {
  return engine.stacks
    .family(root)
    .flatMap((stack) =>
      engine.journal
        .since(stack.id, startedAt)
        .flatMap((event) => (event.cause ? { stack, event, cause: event.cause } : [])),
    )
    .sort((a, b) => a.event.timestamp - b.event.timestamp);
}

/** A failure over signals only says that a bootstrap went wrong. The guest's reports say how. */
export function isAboutSignals({ cause }: Failure): boolean {
  return cause.rule === 'failure-signal' || cause.rule === 'signal-timeout';
}

export function sourceOf(engine: Engine, { templateId, file }: Pick<Cause, 'templateId' | 'file'>): Source {
  return { text: templateId === undefined ? '' : engine.texts.read(templateId), file };
}

/** The template that a stack has now. */
export function currentSource(engine: Engine, { definition }: Stack): Source {
  return sourceOf(engine, { templateId: definition?.templateId, file: definition?.origin?.file });
}

/** The template of the operation that began then. After an update's rollback the stack's own definition is the older one. */
export function deployedSource(engine: Engine, stack: Stack, startedAt: number): Source {
  const failedHere = failuresSince(engine, stack, startedAt).find((each) => each.stack.id === stack.id)?.cause;
  return failedHere ? sourceOf(engine, failedHere) : currentSource(engine, stack);
}

/** Where the resource that stood in a guest's way is declared, if that is in the guest's stack or a relative of it. */
export function placeOfCulprit(
  engine: Engine,
  guestStack: Stack,
  { id, name }: NonNullable<Finding['culprit']>,
  startedAt: number,
): ReturnType<typeof place> | undefined {
  let root = guestStack;
  while (root.parent) root = engine.stacks.get(root.parent.id);
  for (const stack of engine.stacks.family(root)) {
    // The physical id of a security group may be its name.
    const event = engine.journal
      .since(stack.id, 0)
      .find(({ physicalId, logicalId }) => physicalId === id || (stack.id === guestStack.id && logicalId === name));
    if (event) return place(deployedSource(engine, stack, startedAt), ['Resources', event.logicalId]);
  }
  return undefined;
}
