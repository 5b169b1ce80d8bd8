import { hiddenIn } from '../../bootstrap/blind-spots.ts';
import { type Boot, callsOf } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import { SIGNALLING, type Signal, signalsOf } from '../../bootstrap/signals.ts';
import { isKnown } from '../../bootstrap/text.ts';
import type { Traced } from '../../bootstrap/traced.ts';
import { warning } from '../finding.ts';
import { bootOf, GROUP, INSTANCE, type Machines, WAIT_CONDITION, WAIT_HANDLE } from '../machines.ts';
import type { Stack } from '../stack.ts';
import { fixedId, futilityOf } from './futile-signals.ts';
import { placeOfValue } from './helpers.ts';

/** Waits that too few signals reach, and signals that nothing waits for. */
export function waitFaults(machines: Machines): Fault[] {
  const { stack } = machines;
  const signals = [...machines.boots.values()].flatMap(signalsOf);
  const anywhere = signals.filter(({ resource }) => !isKnown(resource));
  const waits = [...stack.resources.keys()].flatMap((logicalId) => {
    const policy = stack.valueAt(logicalId, 'CreationPolicy', 'ResourceSignal');
    const type = stack.typeOf(logicalId);
    if (type === WAIT_CONDITION && stack.valueAt(logicalId, 'Properties', 'Handle'))
      return unusedHandle(machines, logicalId);
    if (!policy || !(type === INSTANCE || type === GROUP || type === WAIT_CONDITION)) return [];
    const count = Number(policy.members?.get('Count')?.json ?? 1);
    if (count === 0) return [];
    const received = [...signals.filter(({ resource }) => resource === logicalId), ...anywhere];
    const futile = received.flatMap((signal) => futilityOf(signal, type === WAIT_CONDITION) ?? []);
    if (received.length > futile.length) return tooFew(stack, logicalId, policy, count, received);
    return unsignalled(machines, logicalId, policy, futile).map((fault) => ({
      ...fault,
      certain: fault.certain && count > 0,
    }));
  });
  return [...waits, ...signals.flatMap((signal) => unawaited(stack, signal))];
}

function unsignalled(machines: Machines, logicalId: string, policy: Traced, futile: Fault[]): Fault[] {
  const { stack, boots } = machines;
  const isWaitCondition = stack.typeOf(logicalId) === WAIT_CONDITION;
  const own = bootOf(machines, logicalId);
  if ((!own && !isWaitCondition) || stack.mentions(SIGNALLING, boots)) return [];
  const senders = own ? [own] : [...boots.values()];
  // A call that is refused has a finding of its own.
  if (senders.flatMap(callsOf).some(({ call, helper }) => call.program === 'cfn-signal' && helper?.misuse)) return [];
  const spots = senders.flatMap((boot) => hiddenIn(boot, SIGNALLING) ?? []);
  if (spots.includes('likely')) return [];
  const unless = spots.length > 0 ? ', unless code from outside the template does' : '';
  const message = `${logicalId} waits for a signal, and nothing sends one${unless}. ${adviceFor(own, logicalId)}`;
  // A wait condition may be signalled by a person, or from another stack.
  const certain = spots.length === 0 && (!isWaitCondition || boots.size > 0);
  const last = futile.at(-1);
  if (last) return [{ ...last, certain: certain && futile.every((fault) => fault.certain) }];
  return [{ rule: 'no-signal', place: policy, message, certain }];
}

function adviceFor(boot: Boot | undefined, logicalId: string): string {
  const [other] = boot ? signalsOf(boot) : [];
  if (other) return `Its user data signals ${other.resource}: write --resource ${logicalId} there.`;
  if (boot?.parts.some(({ format }) => format === 'ignored')) return 'Its user data is no script, so it does not run.';
  return `End the user data with cfn-signal --resource ${logicalId}.`;
}

/** The handle's URL is the only way to signal, so something must be given it. */
function unusedHandle({ stack, boots, inits }: Machines, logicalId: string): Fault[] {
  const property = stack.valueAt(logicalId, 'Properties', 'Handle');
  const handle = stack.usesIn(property).find(({ name }) => stack.resources.has(name))?.name;
  const count = Number(stack.valueAt(logicalId, 'Properties', 'Count')?.json ?? 1);
  if (!property || handle === undefined || count === 0) return [];
  const uses = stack.usesOfResource(handle);
  const readers = uses.map(({ path }) => String(path[1])).filter((name) => stack.typeOf(name) !== WAIT_CONDITION);
  const refuse = (problem: string, certain: boolean): Fault[] => [
    {
      rule: 'no-signal',
      place: property,
      message: `${logicalId} waits for a signal to ${handle}, ${problem}`,
      certain: certain && count > 0,
    },
  ];
  if (uses.some(({ path }) => path[0] === 'Outputs')) return [];
  // With no instance, the template may be meant for a person to signal.
  if (readers.length === 0)
    return refuse('and nothing is given its URL. Pass it to cfn-signal in the user data.', boots.size > 0);
  if (readers.some((name) => !boots.has(name) && !inits.has(name))) return [];
  const sends = /cfn-signal|curl|wget/;
  const maySend = (boot: Boot): boolean =>
    callsOf(boot).some(({ call }) => sends.test(call.program)) || hiddenIn(boot, sends) !== undefined;
  return [...boots.values()].some(maySend) ? [] : refuse('and no user data that runs calls cfn-signal or curl.', false);
}

function tooFew(stack: Stack, logicalId: string, policy: Traced, count: number, signals: Signal[]): Fault[] {
  const type = stack.typeOf(logicalId);
  const size = stack.valueAt(logicalId, 'Properties', 'DesiredCapacity') ? 'DesiredCapacity' : 'MinSize';
  const instances = type === GROUP ? Number(stack.textAt(logicalId, 'Properties', size)) : 1;
  if (type === WAIT_CONDITION || !(count > instances)) return [];
  const has = type === GROUP ? `its ${size} is ${instances}` : 'it is one instance';
  const message = `${logicalId} waits for ${count} signals, but ${has}, and each instance counts once.`;
  const isLenient = stack.valueAt(logicalId, 'CreationPolicy', 'AutoScalingCreationPolicy') !== undefined;
  const certain = !isLenient && signals.every(({ id }) => id === undefined);
  return [{ rule: 'signal-count', place: policy.members?.get('Count') ?? policy, message, certain }];
}

function unawaited(stack: Stack, signal: Signal): Fault[] {
  const { event, resource } = signal;
  const definition = stack.resources.get(resource);
  if (!definition) return [];
  const wrongId = stack.typeOf(resource) === WAIT_CONDITION ? undefined : fixedId(signal);
  if (wrongId) return [{ ...wrongId, certain: false }];
  if (stack.typeOf(resource) === WAIT_HANDLE) {
    const message = `${resource} is a wait handle, which --resource cannot signal. Pass its URL instead: cfn-signal -e $? '\${${resource}}'.`;
    return [warning('signal-target', placeOfValue(event, resource), message)];
  }
  if (definition.CreationPolicy ?? definition.UpdatePolicy) return [];
  const cure =
    stack.typeOf(resource) === WAIT_CONDITION
      ? "Signal its handle's URL."
      : 'Name the instance or group that has one, or add one.';
  const message = `${resource} has no CreationPolicy, so nothing waits for this signal. ${cure}`;
  return [warning('signal-target', placeOfValue(event, resource), message)];
}
