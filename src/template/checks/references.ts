import { type Graph, sortGraph } from '../../lib/graph.ts';
import { bracketed, type Problems } from '../diagnostic.ts';
import { PSEUDO_PARAMETERS } from '../functions/evaluator.ts';
import { failArguments } from '../functions/shapes.ts';
import { isNamedValue, type Use, usesOf, usesOfResource } from '../functions/uses.ts';
import type { Template } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import { objectOf, textOf } from '../values.ts';
import { conditionOrder } from './conditions.ts';

// These checks find names that a template reads and does not declare, and cycles among its resources.

/** Says whether a use reads a parameter or a pseudo parameter. */
export function readsParameter(template: Template, use: Use): boolean {
  const isParameter = template.parameters.has(use.name) || PSEUDO_PARAMETERS.has(use.name);
  return use.kind === 'ref' && isParameter && use.path[2] !== 'DependsOn';
}

export function unresolvedMessage(section: 'Resources' | 'Outputs', uses: Use[]): string {
  const prefix = section === 'Resources' ? 'Template format error: ' : '';
  const names = bracketed(uses.map((use) => use.name));
  return `${prefix}Unresolved resource dependencies ${names} in the ${section} block of the template`;
}

export function checkNoCycle(resources: Graph, problems: Problems): void {
  const { stuck, cycle } = sortGraph(resources);
  if (cycle[0] === undefined) return;
  problems.add(
    'circular-dependency',
    ['Resources', cycle[0]],
    `Circular dependency between resources: ${bracketed(stuck)}`,
    `Each of these waits for the next, so none can start: ${cycle.join(' -> ')}. Remove one reference, or move it into a resource of its own.`,
  );
}

/** Every name that the template reads must be declared, whichever branches are taken. */
export function checkReferences(template: Template, problems: Problems): void {
  const { document } = template;
  const resources = Object.entries(objectOf(document.Resources));
  checkParametersOnly(template, 'Conditions', problems);
  checkParametersOnly(template, 'Rules', problems);
  problems.attempt(() => conditionOrder(document));
  const resourceUses = resources.flatMap(([name, definition]) => usesOfResource(name, objectOf(definition)));
  checkSection(template, 'Resources', resourceUses, problems);
  checkSection(template, 'Outputs', usesOf(document.Outputs, ['Outputs']), problems);
  // A cycle through a branch of `Fn::If` is one only if that branch is taken, which binding decides.
  const certain: Graph = new Map(resources.map(([name]) => [name, []]));
  for (const use of resourceUses) {
    if (isNamedValue(use) && !use.path.includes('Fn::If')) certain.get(String(use.path[1]))?.push(use.name);
  }
  checkNoCycle(certain, problems);
}

export function checkParametersOnly(template: Template, section: 'Conditions' | 'Rules', problems: Problems): void {
  const uses = usesOf(template.document[section], [section]);
  const unresolved = uses.filter((use) => isNamedValue(use) && !readsParameter(template, use));
  for (const { name, path } of unresolved) {
    problems.add(
      'unresolved-reference',
      path,
      `Template format error: Unresolved dependencies ${bracketed(unresolved.map((use) => use.name))}. Cannot reference resources in the ${section} block of the template`,
      `${section} can read only parameters, and ${name} is not one.${didYouMean(name, template.parameters.keys())}`,
    );
  }
  for (const use of uses) {
    if (use.kind === 'condition' && section === 'Conditions') checkConditionName(template, use, problems);
    else if (use.kind === 'import' || use.kind === 'condition') {
      problems.add(
        'unresolved-reference',
        use.path,
        `Template error: Cannot use ${use.path.at(-1)} in ${section}.`,
        `${section} are settled first, from parameters alone. Pass the value in as a parameter.`,
      );
    }
  }
}

function checkSection(template: Template, section: 'Resources' | 'Outputs', uses: Use[], problems: Problems): void {
  const { document, parameters, resourceTypes } = template;
  const unresolved = uses.filter(
    (use) => isNamedValue(use) && !resourceTypes.has(use.name) && !readsParameter(template, use),
  );
  const refs = unresolved.filter((use) => use.kind === 'ref');
  for (const { kind, name, attribute, path } of unresolved) {
    const inSub = path.at(-1) === 'Fn::Sub';
    const wantsResource = kind === 'attribute' || path[2] === 'DependsOn';
    const candidates = [
      ...resourceTypes.keys(),
      ...(wantsResource ? [] : [...parameters.keys(), ...PSEUDO_PARAMETERS.keys()]),
    ];
    const escape = inSub ? ` If \${${name}} is meant for a shell, write \${!${name}}.` : '';
    const attributeMessage = inSub
      ? `Template error: instance of Fn::Sub references invalid resource attribute ${name}.${textOf(attribute)}`
      : `Template error: instance of Fn::GetAtt references undefined resource ${name}`;
    problems.add(
      'unresolved-reference',
      path,
      kind === 'ref' ? unresolvedMessage(section, refs) : attributeMessage,
      `The template has no ${wantsResource ? 'resource' : 'parameter or resource'} named ${name}.${didYouMean(name, candidates)}${escape}`,
    );
  }
  for (const use of uses) {
    if (use.kind === 'condition') checkConditionName(template, use, problems);
    else if (!isNamedValue(use) || resourceTypes.has(use.name)) checkNotNeededEarlier(use, problems);
  }
  for (const [member, definition] of Object.entries(objectOf(document[section]))) {
    const name = textOf(objectOf(definition).Condition);
    if (name !== undefined) checkConditionName(template, { name, path: [section, member, 'Condition'] }, problems);
  }
}

function checkConditionName(template: Template, { name, path }: Pick<Use, 'name' | 'path'>, problems: Problems): void {
  const conditions = objectOf(template.document.Conditions);
  if (Object.hasOwn(conditions, name)) return;
  problems.add(
    'unresolved-condition',
    path,
    path.at(-1) === 'Fn::If'
      ? `Template error: unresolved condition dependency ${name} in Fn::If`
      : `Template format error: Condition ${name} is not defined.`,
    `The Conditions section has no ${name}.${didYouMean(name, Object.keys(conditions))}`,
  );
}

/** Resources, imports and zones are read during deployment, but some names have to be known before it. */
function checkNotNeededEarlier(use: Use, problems: Problems): void {
  const { path } = use;
  const enclosing = path.slice(0, -1);
  if (path[0] === 'Outputs' && path[2] === 'Export') {
    problems.add(
      'known-too-late',
      path,
      `Template format error: Output ${path[1]} is malformed.  The Name field of Export must not depend on any resources, imported values, or Fn::GetAZs.`,
      'The name of an export must be known before deployment. Build it from parameters and AWS::StackName.',
    );
  } else if (enclosing.includes('Fn::ImportValue')) {
    problems.add(
      'known-too-late',
      path,
      'Template error: the attribute in Fn::ImportValue must not depend on any resources, imported values, or Fn::GetAZs',
      'The name to import must be known before deployment. Build it from parameters.',
    );
  } else if (enclosing.includes('Fn::FindInMap') && isNamedValue(use)) {
    problems.attempt(() => failArguments('Fn::FindInMap', path, ' Here a key reads a resource.'));
  }
}
