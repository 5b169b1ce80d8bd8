import { REAL_TYPES } from '../../src/aws/resource-types.ts';
import { apisOf } from '../../src/aws/services.ts';
import { CURES, RULES } from '../../src/check/catalogue.ts';
import { BOOTSTRAP_CAUSES, type CauseEntry, OTHER_CAUSES } from '../../src/diagnose/catalogue.ts';
import type { Engine } from '../../src/engine/engine.ts';
import { LENIENCIES } from '../../src/protocol/leniencies.ts';

/** The text of each page in docs/reference/, by its path. */
export async function referencePages(): Promise<Record<string, string>> {
  return {
    'docs/reference/causes.md': causes(),
    'docs/reference/coverage.md': await coverage(),
    'docs/reference/rules.md': rules(),
  };
}

function causes(): string {
  const listOf = (entries: Record<string, CauseEntry>): string =>
    list(Object.entries(entries).map(([cause, { meaning }]) => [cause, meaning]));
  return page(
    'Causes and leniencies',
    'A template that is refused has [a rule](rules.md) as its cause.',
    '## In a bootstrap',
    listOf(BOOTSTRAP_CAUSES),
    '## Elsewhere',
    listOf(OTHER_CAUSES),
    '## Leniencies',
    ...leniencies(),
  );
}

/** The leniencies of the helper scripts, whose own page describes them. */
const OF_HELPERS = /^(init|hup|signal|output|tar|zip)-|^package-lock$/;

function leniencies(): string[] {
  const all = Object.entries(LENIENCIES);
  const ofHelpers = all.filter(([name]) => OF_HELPERS.test(name)).map(([name]) => `\`${name}\``);
  return [
    'A leniency is something that Stackyard accepted and AWS may not. It fails [a test](../testing.md), unless `allow` names it.',
    list(all.filter(([name]) => !OF_HELPERS.test(name)).map(([name, meaning]) => [name, `${meaning}.`])),
    `These mark [what works in our helper scripts and not in AWS's](../../src/helpers/README.md#warnings): ${ofHelpers.join(', ')}.`,
  ];
}

function rules(): string {
  const entries = Array.from(RULES, ([rule, finds]): [string, string] => [
    rule,
    CURES[rule] ? `${finds}. ${CURES[rule]}.` : `${finds}.`,
  ]);
  return page('Rules', '[`check`](../debugging.md#check) reports these.', list(entries));
}

async function coverage(): Promise<string> {
  const types = new Map<string, string[]>();
  for (const type of Object.keys(REAL_TYPES)) {
    const service = type.split('::', 2).join('::');
    types.set(service, [...(types.get(service) ?? []), type.slice(service.length + 2)]);
  }
  // An API touches the engine only when it is called.
  const apis = await Promise.all(Object.values(apisOf({} as Engine)).map((load) => load()));
  return page(
    'Coverage',
    '## Resource types',
    'These types are real. All others are [recorded](../services.md).',
    namesByService([...types]),
    '## API actions',
    'Any other action answers that Stackyard does not implement it.',
    namesByService(apis.map(({ name, actionNames }) => [name, actionNames])),
  );
}

function namesByService(services: [string, string[]][]): string {
  return list(
    services
      .toSorted(([one], [other]) => (one < other ? -1 : 1))
      .map(([service, names]) => [service, Array.from(new Set<string>(names)).sort().join(', ')]),
  );
}

function list(entries: Iterable<[string, string]>): string {
  return Array.from(entries, ([name, text]) => `- \`${name}\`: ${text}`).join('\n');
}

function page(title: string, ...blocks: string[]): string {
  return `${[`# ${title}`, '<!-- Written by `npm run docs`. -->', ...blocks].join('\n\n')}\n`;
}
