import type { Fault } from '../../bootstrap/fault.ts';
import { type Json, type JsonPath, listOf } from '../../lib/json.ts';
import type { Use } from '../../template/functions/uses.ts';
import type { Place } from '../../template/source-map.ts';
import { objectOf, textOf } from '../../template/values.ts';
import { warning } from '../finding.ts';
import type { Machines } from '../machines.ts';

/** NoEcho parameters in the places where CloudFormation does not mask them. */
export function secretFaults({ stack }: Machines): Fault[] {
  const { document, parameters } = stack.template;
  const parts = [
    ...[...stack.resources.keys()].map((logicalId) => ({
      path: ['Resources', logicalId, 'Metadata'],
      reader: 'describe the resource',
    })),
    { path: ['Outputs'], reader: 'describe the stack' },
  ];
  return parts.flatMap(({ path, reader }) => {
    const uses = stack
      .usesIn({ written: writtenAt(document, path), path })
      .filter(({ name }) => parameters.get(name)?.noEcho);
    const firstUses = new Map(uses.toReversed().map((use) => [use.name, use]));
    return [...firstUses.values()].map((use) =>
      warning(
        'exposed-secret',
        placeOfUse(document, use),
        `NoEcho does not hide ${use.name} in ${path.at(-1)}: anyone who may ${reader} can read it. Keep it in Secrets Manager or SSM, and fetch it where it is needed.`,
      ),
    );
  });
}

function writtenAt(document: Json, path: JsonPath): Json {
  return path.reduce(
    (node, step) => (Array.isArray(node) ? node[Number(step)] : objectOf(node)[step]) ?? null,
    document,
  );
}

function placeOfUse(document: Json, { path, name }: Use): Place {
  const argument = writtenAt(document, path);
  const offset = textOf(listOf(argument)[0])?.indexOf(`\${${name}}`) ?? -1;
  return offset < 0 ? { path } : { path: Array.isArray(argument) ? [...path, 0] : path, offset };
}
