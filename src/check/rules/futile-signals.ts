import type { Fault } from '../../bootstrap/fault.ts';
import type { Signal } from '../../bootstrap/signals.ts';
import { isKnown } from '../../bootstrap/text.ts';
import { statusOf } from '../../helpers/signal/options.ts';
import { placeOfValue } from './helpers.ts';

/** Why a signal can never tell its resource of a success. `certain` holds if no other signal does. */
export function futilityOf(signal: Signal, countsAnyId: boolean): Fault | undefined {
  const { event, resource } = signal;
  const { place, runsOnly } = event.call;
  if (!isKnown(resource)) return undefined;
  const never = (why: string, certain: boolean): Fault => ({
    rule: 'no-signal',
    place,
    message: `${resource} never hears of a success: ${why}`,
    certain,
  });
  if (runsOnly === 'past exit') return never('the script exits before this signal. Move it above the exit.', true);
  if (runsOnly === 'if called')
    return never('nothing calls the function that signals. Call it, or trap it on EXIT.', false);
  if (runsOnly === 'on ERR') return never('a trap on ERR runs only after a failure. Trap EXIT instead.', false);
  if (alwaysFails(signal)) return never('this signals only failure. End the script with cfn-signal -e $?.', true);
  return countsAnyId ? undefined : fixedId(signal);
}

export function fixedId({ event, resource, id }: Signal): Fault | undefined {
  if (id === undefined || !isKnown(id)) return undefined;
  const message = `A signal to ${resource} counts only under the instance's own id. Leave out the id "${id}".`;
  return { rule: 'signal-target', place: placeOfValue(event, id), message, certain: event.call.literals.includes(id) };
}

/** Judges by literal options only, because a trap or a function may run when a variable holds something else. */
function alwaysFails({ event: { call, helper } }: Signal): boolean {
  const fixed = Object.entries(helper?.options ?? {}).filter(([, value = '']) => call.literals.includes(value));
  return statusOf(Object.fromEntries(fixed)) === 'FAILURE';
}
