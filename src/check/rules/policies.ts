import type { Fault } from '../../bootstrap/fault.ts';
import { isKnown } from '../../bootstrap/text.ts';
import type { Traced } from '../../bootstrap/traced.ts';
import { secondsOfDuration } from '../../template/duration.ts';
import { didYouMean } from '../../template/suggest.ts';
import { warning } from '../finding.ts';
import { type Machines, WAIT_CONDITION } from '../machines.ts';

const LONGEST_WAIT_SECONDS = 12 * 60 * 60;

/** Counts and time-outs that a deployment refuses once it reaches them. */
export function policyFaults({ stack }: Machines): Fault[] {
  return [...stack.resources.keys()].flatMap((logicalId) => {
    const policy = stack.valueAt(logicalId, 'CreationPolicy');
    const signal = policy?.members?.get('ResourceSignal');
    const seconds =
      stack.typeOf(logicalId) === WAIT_CONDITION && !policy
        ? stack.valueAt(logicalId, 'Properties', 'Timeout')
        : undefined;
    return [
      ...misspelt(policy, ['ResourceSignal', 'AutoScalingCreationPolicy', 'StartFleet']),
      ...misspelt(signal, ['Count', 'Timeout']),
      ...unless(signal?.members?.get('Count'), (text) => /^\d+$/.test(text), 'Count must be a whole number.'),
      ...unless(
        signal?.members?.get('Timeout'),
        isDuration,
        'Timeout must be a duration such as PT15M, and at most 12 hours.',
      ),
      ...unless(
        seconds,
        isSeconds,
        `A wait condition's Timeout is a number of seconds, from 1 to ${LONGEST_WAIT_SECONDS}.`,
      ),
    ];
  });
}

function misspelt(value: Traced | undefined, known: string[]): Fault[] {
  return [...(value?.members ?? [])]
    .filter(([key]) => !known.includes(key))
    .map(([key, member]) => warning('wait-policy', member, `${key} means nothing here.${didYouMean(key, known)}`));
}

function unless(value: Traced | undefined, isValid: (text: string) => boolean, message: string): Fault[] {
  const text = value?.text?.value ?? '';
  return value && isKnown(text) && !isValid(text)
    ? [{ rule: 'wait-policy', place: value, message, certain: true }]
    : [];
}

function isDuration(text: string): boolean {
  return (secondsOfDuration(text) ?? Infinity) <= LONGEST_WAIT_SECONDS;
}

function isSeconds(text: string): boolean {
  return /^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= LONGEST_WAIT_SECONDS;
}
