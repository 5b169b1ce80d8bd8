import { type Boot, type CallEvent, callsOf } from './boot.ts';
import type { Call } from './shell/script.ts';
import { hole, holesIn, isAnonymous } from './text.ts';

/** Finds a signal in code that is not followed. */
export const SIGNALLING = /cfn-signal|signal[-_]?resource|Send-CFNResourceSignal/i;

/** A signal to a resource, as opposed to a wait handle. */
export interface Signal {
  event: CallEvent;
  resource: string;
  id?: string;
}

export function sendsSignal({ program, words }: Call): boolean {
  return program === 'cfn-signal' || (program === 'aws' && words.includes('signal-resource'));
}

export function signalsOf(boot: Boot): Signal[] {
  return callsOf(boot).flatMap((event): Signal | Signal[] => {
    const { call, helper } = event;
    if (!sendsSignal(call) || helper?.misuse) return [];
    if (!helper)
      return { event, resource: optionOf(call, '--logical-resource-id') ?? hole(), id: optionOf(call, '--unique-id') };
    const { resource = helper.incomplete && !isToHandle(helper.positionals) ? hole() : undefined, id } = helper.options;
    return resource === undefined ? [] : { event, resource, id };
  });
}

/** A word that only the shell knows may be options. A value of the template's is a handle. */
function isToHandle(positionals: string[]): boolean {
  return positionals.length > 0 && !positionals.flatMap(holesIn).some(isAnonymous);
}

function optionOf({ words }: Call, name: string): string | undefined {
  const index = words.findIndex((word) => word === name || word.startsWith(`${name}=`));
  return index < 0 ? undefined : words[index]?.slice(name.length + 1) || words[index + 1];
}
