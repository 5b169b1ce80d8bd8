import { type CallEvent, callsOf } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import { HELPER_OPTIONS, type HelperCall, namesOwnStack } from '../../bootstrap/helper-call.ts';
import { sendsSignal } from '../../bootstrap/signals.ts';
import { holesIn, isKnown, isOpen, shown } from '../../bootstrap/text.ts';
import { DEFAULT_REGION } from '../../lib/regions.ts';
import type { Place } from '../../template/source-map.ts';
import { didYouMean, offer } from '../../template/suggest.ts';
import { warning } from '../finding.ts';
import { type Machines, WAIT_CONDITION } from '../machines.ts';
import { leftAsWritten } from './unsubstituted.ts';

/** Calls of cfn-init and its companions that cannot work. */
export function helperFaults(machines: Machines): Fault[] {
  const { stack, boots } = machines;
  const isAwaited =
    stack.ofType(WAIT_CONDITION).length > 0 || [...stack.resources.values()].some((each) => each.CreationPolicy);
  return [...boots.values()].flatMap((boot) => {
    const calls = callsOf(boot).map((event) => ({
      event,
      fault: event.helper ? faultIn(event, event.helper, machines) : misspeltHelper(event),
    }));
    const isSignalled = calls.some(
      ({ event, fault }) => sendsSignal(event.call) && !event.call.conditional && !fault?.certain,
    );
    return calls.flatMap(({ event: { call, reach }, fault }) => {
      const counts = reach === 'decisive' && (call.heeded || (isAwaited && !isSignalled));
      return fault ? { ...fault, certain: fault.certain && counts } : [];
    });
  });
}

function misspeltHelper({ call: { program, place }, runs }: CallEvent): Fault | undefined {
  // A name with an ending is a script of the user's, and one with brackets is a function.
  if (runs || !/^cfn[\w-]+$/.test(program) || HELPER_OPTIONS.has(program) || program === 'cfn-lint') return undefined;
  const advice = didYouMean(program, HELPER_OPTIONS.keys());
  return advice ? warning('helper-usage', place, `No helper is called ${program}.${advice}`) : undefined;
}

function faultIn(event: CallEvent, helper: HelperCall, machines: Machines): Fault | undefined {
  const { program, place, unsubstituted, unquoted } = event.call;
  const { stack } = machines;
  if (unsubstituted) {
    return { ...leftAsWritten(unsubstituted.text, unsubstituted.place), certain: true };
  }
  if (helper.misuse) {
    const message = `${program} refuses this command line. ${shown(helper.misuse)}`;
    return { rule: 'helper-usage', place, message, certain: true };
  }
  const handle = unquoted.find((name) => stack.typeOf(name) === 'AWS::CloudFormation::WaitConditionHandle');
  if (handle) {
    const message = `The URL of ${handle} has ampersands, where the shell will cut it. Put it in quotes.`;
    return { rule: 'helper-usage', place, message, certain: true };
  }
  const target = helper.ownStack ? targetFault(event, helper, machines) : stackFault(event, helper, machines);
  return target
    ? { ...target, certain: target.certain && namesOwnStack(helper) }
    : regionFault(event, helper, machines);
}

/** Another stack may have a resource of the same name, or this one may always be given that name. */
function stackFault(event: CallEvent, { options }: HelperCall, { stack }: Machines): Fault | undefined {
  const { stack: name, resource = '' } = options;
  if (name === undefined || isOpen(name) || !stack.resources.has(resource)) return undefined;
  const message = `${event.call.program} looks for ${resource} in the stack ${shown(name)}, whatever this one is called. Pass AWS::StackName as --stack.`;
  return warning('helper-stack', placeOfValue(event, name), message);
}

function targetFault(event: CallEvent, { options }: HelperCall, { stack, inits }: Machines): Fault | undefined {
  const { program } = event.call;
  const { resource, configsets } = options;
  if (resource === undefined) return undefined;
  const refuse = (message: string, certain = true): Fault => ({
    rule: 'helper-resource',
    place: placeOfValue(event, resource),
    message,
    certain,
  });
  const referred = holesIn(resource).find((name) => stack.resources.has(name));
  if (referred)
    return refuse(`${program} is given the physical id of ${referred}. Write the logical id as plain text.`);
  if (!isKnown(resource)) return undefined;
  if (!stack.resources.has(resource)) {
    const candidates = program === 'cfn-signal' || inits.size === 0 ? stack.resources : inits;
    const why = stack.template.resourceTypes.has(resource)
      ? ' Its condition is false.'
      : offer(resource, [...candidates.keys()]);
    return refuse(`${program} names ${resource}, which is not a resource of this stack.${why}`);
  }
  if (program !== 'cfn-init') return undefined;
  const init = inits.get(resource);
  if (!init) {
    const hasMetadata = (stack.valueAt(resource, 'Metadata')?.members?.size ?? 0) > 0;
    const advice = offer(resource, [...inits.keys()]);
    return refuse(
      `${resource} has no Init, so cfn-init ${hasMetadata ? 'does nothing' : 'fails'}.${advice}`,
      !hasMetadata,
    );
  }
  const sets = [...(init.init?.configSets.keys() ?? [])];
  const missing = (configsets ?? 'default').split(',').find((name) => isKnown(name) && !sets.includes(name));
  if (!init.init || missing === undefined || event.helper?.incomplete) return undefined;
  const advice = sets.includes(missing.trim()) ? ' Remove the spaces around the commas.' : offer(missing, sets);
  const message =
    configsets === undefined
      ? `${resource} has no configSet named default, so cfn-init needs --configsets.${advice}`
      : `${resource} has no configSet named "${missing}".${advice}`;
  return { rule: 'helper-config-set', place: placeOfValue(event, configsets), message, certain: true };
}

function regionFault(event: CallEvent, helper: HelperCall, { stack }: Machines): Fault | undefined {
  const { region, url } = helper.options;
  const asked = region ?? DEFAULT_REGION;
  const isToHandle = event.call.program === 'cfn-signal' && helper.options.resource === undefined;
  if (
    !namesOwnStack(helper) ||
    helper.incomplete ||
    isToHandle ||
    url ||
    !isKnown(asked) ||
    asked === stack.inputs.region
  )
    return undefined;
  const message = `${event.call.program} looks for the stack in ${asked}, wherever the instance is. Pass AWS::Region as --region.`;
  return {
    rule: 'helper-region',
    place: placeOfValue(event, region),
    message,
    certain: stack.inputs.region !== undefined,
  };
}

export function placeOfValue({ call }: CallEvent, value: string | undefined): Place {
  return call.placeOfWord(
    value
      ? Math.max(
          0,
          call.words.findLastIndex((word) => word.endsWith(value)),
        )
      : 0,
  );
}
