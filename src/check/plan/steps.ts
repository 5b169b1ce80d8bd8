import type { BootEvent, CallEvent, StepEvent } from '../../bootstrap/boot.ts';
import { shown } from '../../bootstrap/text.ts';
import type { PlannedStep } from '../../protocol/control/plan.ts';
import type { Place, SourceMap } from '../../template/source-map.ts';

const LONGEST_TITLE = 200;

/** Turns a boot's events into the plan's steps. A step's commands are shown only if they run cfn-init again. */
export function stepsOf(events: BootEvent[], source: SourceMap, inStep = false): PlannedStep[] {
  return events.flatMap((event): PlannedStep | PlannedStep[] => {
    const step = (kind: PlannedStep['kind'], title: string, place: Place, note?: string): PlannedStep => {
      const steps = stepsOf(event.children, source, event.kind === 'step' || (inStep && event.kind === 'call'));
      const text = shown(title).replace(/\s+/g, ' ').slice(0, LONGEST_TITLE);
      return { kind, title: text, line: source.positionOf(place).line, note, steps };
    };
    switch (event.kind) {
      case 'step':
        return step('step', event.step.title, event.init.placeOf(event.step.path), noteOnStep(event));
      case 'call': {
        const { words, writes, place } = event.call;
        const redirects = writes.filter((path) => !path.startsWith('/dev/')).map((path) => `> ${path}`);
        const planned = step('command', [...words, ...redirects].join(' '), place, noteOnCall(event));
        return words.length === 0 || (inStep && planned.steps.length === 0) ? [] : planned;
      }
      case 'document-step':
        return step(event.kind, `step ${event.name}`, event.place);
      default:
        return step(event.kind, `${event.kind === 'user-data' ? 'user data:' : event.kind} ${event.name}`, event.place);
    }
  });
}

function noteOnCall({ call, children }: CallEvent): string | undefined {
  if (call.deferred) return 'only from a trap, or if its function is called';
  if (call.program === 'cfn-init' && children.length === 0) return 'what it runs cannot be told from this template';
  return call.conditional ? 'may not run' : undefined;
}

function noteOnStep({ step: { action } }: StepEvent): string | undefined {
  if (action.kind === 'invalid') return 'cfn-init may refuse this step';
  const notes = [];
  if (action.kind === 'command' && 'line' in action.command) {
    if (action.command.test !== undefined) notes.push('only if its test passes');
    if (action.command.ignoreErrors) notes.push('its failure is ignored');
  } else if (action.kind === 'service') {
    if (action.enabled !== undefined) notes.push(action.enabled ? 'enable' : 'disable');
    if (action.ensureRunning !== undefined) notes.push(action.ensureRunning ? 'start' : 'stop');
    if ([...action.triggers.values()].some(({ size }) => size > 0)) notes.push('restart on a change');
  }
  return notes.join(', ') || undefined;
}
