import { stepEventsOf } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import type { Text } from '../../bootstrap/text.ts';
import type { Place } from '../../template/source-map.ts';
import { warning } from '../finding.ts';
import { type Machines, textsOf } from '../machines.ts';

/** `${Name}` in text that no Fn::Sub fills in. Only the first in each text is reported: one cure serves for all. */
export function unsubstitutedFaults({ stack, boots }: Machines): Fault[] {
  return [...boots.values()].flatMap((boot) => {
    const variables = new Set([
      ...textsOf(boot).flatMap((text) =>
        [...text.matchAll(/\b(\w+)=|\b(?:for|read(?: -r)?) (\w+)/g)].map(([, set, read]) => set ?? read),
      ),
      ...stepEventsOf(boot).flatMap(({ init, step }) => init.keysAt(...step.path.slice(1), 'env')),
    ]);
    const isParameter = (name: string): boolean => stack.template.parameters.has(name) && !variables.has(name);
    const isPseudo = (name: string): boolean => name.startsWith('AWS::');
    return [
      ...[...boot.scripts.keys()].flatMap(({ text }) => firstIn(text, (name) => isPseudo(name) || isParameter(name))),
      ...[...boot.files.values()].flatMap(({ text }) => firstIn(text, isPseudo)),
    ];
  });
}

function firstIn(text: Text, isOurs: (name: string) => boolean): Fault[] {
  const match = [...text.value.matchAll(/^[ \t]*#.*|\$\{([\w:]+)\}/gm)].find(([, name]) => name && isOurs(name));
  return match ? [leftAsWritten(match[0], text.placeAt(match.index))] : [];
}

export function leftAsWritten(variable: string, place: Place): Fault {
  return warning('unsubstituted', place, `${variable} reaches the instance as it is written. Put the text in Fn::Sub.`);
}
