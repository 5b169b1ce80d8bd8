import type { Diagnosis, Outcome } from '../../protocol/control/control.ts';
import { offer } from '../../template/suggest.ts';
import { describeCauses } from '../render/outcome.ts';
import type { ExpectedFailure, OutputCheck } from './checks-file.ts';
import { holds, unmet } from './expectation.ts';
import type { Problem } from './results.ts';

// These functions judge a deployment against a checks file's `failure` and `outputs`.

export function checkDeployment(
  { succeeded, outcome }: { succeeded: boolean; outcome: Outcome },
  expected: ExpectedFailure | undefined,
): Problem | undefined {
  if (succeeded) return expected && { message: 'It should fail, but it deployed.' };
  if (expected && outcome.diagnosis.some((diagnosis) => isExpected(diagnosis, expected))) return undefined;
  const causes = outcome.diagnosis.map(({ resource, cause }) => (resource ? `${resource} (${cause})` : cause));
  return {
    message: `${expected ? 'It failed in another way' : 'It failed'}: ${causes.join(', ')}.`,
    detail: describeCauses(outcome),
  };
}

export function describeFailure({ resource, cause }: ExpectedFailure): string {
  return `fails${resource ? ` at ${resource}` : ''}${cause ? ` with ${cause}` : ''}`;
}

function isExpected(actual: Diagnosis, { resource, cause, message }: ExpectedFailure): boolean {
  const said = [actual.message, actual.reason, actual.output].join('\n');
  return (
    (resource === undefined || resource === actual.resource) &&
    (cause === undefined || cause === actual.cause) &&
    message.every((part) => holds(part, said))
  );
}

export function checkOutput({ outputs }: Outcome, { output, expectations }: OutputCheck): Problem | undefined {
  if (!Object.hasOwn(outputs, output)) {
    return { message: `The stack has no output ${output}.${offer(output, Object.keys(outputs))}` };
  }
  const message = unmet('The value', expectations, outputs[output] ?? '');
  return message === undefined ? undefined : { message, detail: outputs[output] };
}
