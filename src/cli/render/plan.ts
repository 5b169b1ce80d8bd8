import { GUEST_NOUNS } from '../../lib/guest-kinds.ts';
import type { PlannedGuest, PlannedResource, PlannedStep, StackPlan } from '../../protocol/control/plan.ts';
import { shortest } from './outcome.ts';
import { oneLine, plain, table } from './text.ts';

export function describePlan({ stack, region, operation, waves, changes, notes, errors }: StackPlan): string {
  const rows = changes.map(({ effect, resource, changed, message }) => [
    effect,
    resource,
    changed.length > 0 ? `${changed.join(', ')}: ${message}` : message,
  ]);
  const updates =
    rows.length > 0 ? ['Changes', ...indent(table(rows))] : errors.length > 0 ? [] : ['No resource would change.'];
  const sections = [
    [`${stack} would ${errors.length > 0 ? 'fail to be' : 'be'} ${operation}d in ${region}.`],
    describeWaves(waves),
    operation === 'update' ? updates : [],
    notes.map((note) => `Note: ${note}`),
  ];
  return plain(sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n'));
}

function describeWaves(waves: PlannedResource[][]): string[] {
  return waves.flatMap((wave, index) => {
    const headings = table(
      wave.map(({ resource, type, nested }) => [resource, type, nested ? shortest(nested.file) : '']),
    );
    const lines = wave.flatMap(({ guest, boot = [], waitsFor, nested }, at) => [
      headings[at] ?? '',
      ...indent([
        ...(guest ? [`gets ${describeGuest(guest)}`] : []),
        ...describeSteps(boot),
        ...(waitsFor ? [`waits for ${waitsFor}`] : []),
        ...describeWaves(nested?.waves ?? []),
      ]),
    ]);
    return [`Wave ${index + 1}`, ...indent(lines)];
  });
}

export function describeGuest({ kind, need, line }: PlannedGuest): string {
  if (need === undefined) return GUEST_NOUNS[kind];
  return oneLine(`${GUEST_NOUNS[kind]}, ${kind === 'vm' ? 'because' : 'although'} ${need} (line ${line})`);
}

function describeSteps(steps: PlannedStep[]): string[] {
  return steps.flatMap(({ kind, title, note, steps: inner }) => [
    oneLine(`${kind === 'command' ? '$ ' : ''}${title}${note ? ` (${note})` : ''}`),
    ...indent(describeSteps(inner)),
  ]);
}

function indent(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}
