import { REAL_TYPES } from '../../src/resources/registry.ts';
import { apisOf } from '../../src/server/apis.ts';
import type { Engine } from '../../src/engine/engine.ts';

const INTRODUCTION = `# Coverage

\`npm run docs\` writes this page from the server's own registries.

## Resource types

The types below are **real**: they behave. A property that would change behaviour on AWS and is ignored here gives a
warning.

Every other type in AWS's schemas is **recorded**: its properties are checked against the schema, it gets an id and
attributes, and it does nothing. \`up\` labels each recorded resource, and \`up --strict\` refuses a template that has one.

A custom resource is neither. Its provider cannot run, so it fails unless its answer is given with \`--given\`.`;

const ACTIONS = `## API actions

Services go by their signing names. Any other action or service answers with an error that says it is not implemented.`;

/** The text of docs/coverage.md. */
export async function coveragePage(): Promise<string> {
  const types = Object.keys(REAL_TYPES).sort();
  const typeSections = [...new Set(types.map(serviceOf))].map((service) =>
    section(
      service,
      types.filter((type) => serviceOf(type) === service),
    ),
  );
  // An API touches the engine only when it is called.
  const apis = await Promise.all(Object.values(apisOf({} as Engine)).map((load) => load()));
  const actionSections = apis.map(({ name, actionNames }) => section(name, actionNames)).sort();
  return `${[INTRODUCTION, ...typeSections, ACTIONS, ...actionSections].join('\n\n')}\n`;
}

function serviceOf(type: string): string {
  return type.split('::', 2).join('::');
}

function section(title: string, names: string[]): string {
  return [`### ${title}\n`, ...names.toSorted().map((name) => `- \`${name}\``)].join('\n');
}
