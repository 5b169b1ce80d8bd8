import type { Instance } from '../../aws/ec2/ec2.ts';
import type { Status } from '../../aws/ssm/commands/model.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { Span } from '../../protocol/control/console.ts';
import { lastLines } from '../causes/wording.ts';
import type { Records } from '../collect/sources.ts';

const STATES: Record<Status, Span['state']> = {
  Pending: 'running',
  InProgress: 'running',
  Success: 'succeeded',
  Failed: 'failed',
  TimedOut: 'failed',
  Cancelled: 'stopped',
};

/** Lays out the documents that Systems Manager has run on an instance since a time, each with its steps. */
export function documentSpans({ engine, services }: Records, stack: Stack, { id }: Instance, since: number): Span[] {
  const mask = engine.redactor.maskerFor(stack.id);
  return services.runCommand.sentTo(id).flatMap(({ command, invocation }): Span[] => {
    const { documentOwner, documentName, association } = command;
    const owner = documentOwner ?? association?.owner;
    const placeAt = (...below: (string | number)[]): Span['place'] =>
      owner?.stackId === stack.id
        ? { stack: stack.name, path: ['Resources', owner.logicalId, ...(documentOwner ? below : [])] }
        : undefined;
    const common = { critical: false, instanceId: id };
    const children = invocation.steps.flatMap((step, index): Span[] => {
      const { name, status, details, startedAt: start, endedAt: end, ending = '', path } = step;
      if (start === undefined) return [];
      const state = details === 'Skipped' ? 'skipped' : STATES[status];
      const [place, output] = [placeAt('Properties', 'Content', ...path), lastLines(mask(ending))];
      return [
        {
          ...common,
          id: `${command.id}-${id}-${index}`,
          kind: 'step',
          label: mask(name),
          start,
          end,
          state,
          place,
          output,
          children: [],
        },
      ];
    });
    const [first] = children;
    if (!first || first.start < since) return [];
    const state = STATES[invocation.status];
    const end = state === 'running' ? undefined : children.at(-1)?.end;
    const label = `document ${documentOwner?.logicalId ?? documentName}`;
    return [
      {
        ...common,
        id: `${command.id}-${id}`,
        kind: 'config',
        label,
        start: first.start,
        end,
        state,
        place: placeAt(),
        children,
      },
    ];
  });
}
