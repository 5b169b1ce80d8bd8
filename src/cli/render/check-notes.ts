import { guestOf } from '../../check/guests.ts';
import { limitsOf } from '../../check/limits.ts';
import type { Machines } from '../../check/machines.ts';
import { isRealType } from '../../operations/plan/real-types.ts';
import type { PlannedGuest } from '../../protocol/control/plan.ts';
import type { SourceMap } from '../../template/source-map.ts';
import { describeGuest } from './plan.ts';
import { oneLine } from './text.ts';

/** What `check` says besides its findings: each instance's guest, and what will not really run here. */
export class CheckNotes {
  private readonly guests = new Map<string, { file: string; logicalId: string; guest: PlannedGuest }>();
  private readonly limits = new Map<string, { file: string; line: number; message: string }>();

  /** Takes one outcome of a template's conditions. */
  readonly add = (file: string, machines: Machines, source: SourceMap): void => {
    for (const logicalId of machines.stack.resources.keys()) {
      const [key, guest] = [`${file} ${logicalId}`, guestOf(machines, logicalId, source)];
      // Where a condition is open, the outcome that needs a virtual machine is the one to know of.
      if (guest && this.guests.get(key)?.guest.kind !== 'vm') this.guests.set(key, { file, logicalId, guest });
    }
    for (const { place, message } of limitsOf(machines, isRealType)) {
      // Each thing is said once for a file, where it first occurs.
      const key = `${file} ${message}`;
      if (!this.limits.has(key)) this.limits.set(key, { file, line: source.positionOf(place).line, message });
    }
  };

  lines(nameOf: (file: string) => string): string[] {
    const limits = [...this.limits.values()].sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line);
    return [
      ...[...this.guests.values()].map(
        ({ file, logicalId, guest }) => `${oneLine(`${nameOf(file)}: ${logicalId}`)} gets ${describeGuest(guest)}.`,
      ),
      ...limits.map(({ file, line, message }) => oneLine(`${nameOf(file)}:${line}: note: ${message}`)),
    ];
  }
}
