import type { Ending } from '../../protocol/control/control.ts';
import { describeCauses } from '../render/outcome.ts';
import { indented, plain } from '../render/text.ts';
import { allowing } from '../testing/leniencies.ts';
import type * as Contract from './index.d.cts';

export class DeploymentError extends Error implements Contract.DeploymentError {
  override readonly name = 'DeploymentError';
  readonly diagnosis: Contract.Diagnosis[];
  declare readonly failedStack: Contract.Stack;

  constructor(ending: Ending, failedStack: Contract.Stack, allow?: string[]) {
    super(plain(messageFor(ending, allow)));
    this.diagnosis = ending.outcome.diagnosis;
    // Test runners print an error's enumerable members.
    Object.defineProperty(this, 'failedStack', { value: failedStack });
  }
}

function messageFor({ succeeded, outcome, leniencies }: Ending, allow: string[] | undefined): string {
  if (!succeeded) return `${outcome.stack} failed.\n\n${describeCauses(outcome)}`;
  return [
    `${outcome.stack} deployed, but Stackyard was lenient, so AWS's verdict may differ.`,
    indented(leniencies.map(({ text }) => text).join('\n'), '  '),
    `To accept that, deploy with allow: ${JSON.stringify(allowing(leniencies, allow))}`,
  ].join('\n');
}
