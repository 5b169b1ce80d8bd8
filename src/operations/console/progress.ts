import type { Instance } from '../../aws/ec2/ec2.ts';
import type { Records } from '../../diagnose/collect/sources.ts';
import type { Engine } from '../../engine/engine.ts';
import { isBusy } from '../../lib/statuses.ts';
import { stepText } from '../stacks/activity.ts';

/** Keeps what each busy resource last said it was doing, such as building an image, because the journal does not. */
export class Progress {
  private readonly lines = new Map<string, string>();

  constructor({ journal }: Engine) {
    journal.on('progress', (stack, logicalId, line) => this.lines.set(`${stack.id}/${logicalId}`, line));
    journal.on('event', (stack, { logicalId, status }) => {
      if (!isBusy(status)) this.lines.delete(`${stack.id}/${logicalId}`);
    });
  }

  of(stackId: string, logicalId: string): string | undefined {
    return this.lines.get(`${stackId}/${logicalId}`);
  }
}

/** Says how far a guest's bootstrap has come. The caller must mask the text. */
export function bootstrapProgress({ services }: Records, { id, image }: Instance, since = 0): string | undefined {
  const steps = services.guestReports.events(id, since).map(stepText);
  return steps.findLast(Boolean) ?? (image && since === 0 ? 'booting' : undefined);
}
