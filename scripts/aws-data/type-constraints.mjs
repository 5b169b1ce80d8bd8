// Turns cfn-lint's resource schemas into the `TypeConstraints` of src/schemas/constraints.ts.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from './api-models.mjs';

const MINIMUMS = ['minLength', 'minimum', 'minItems'];
const MAXIMUMS = ['maxLength', 'maximum', 'maxItems', 'maxProperties'];

export function typeConstraints(data, models) {
  const index = readFileSync(join(data, 'schemas/providers/us_east_1.py'), 'utf8');
  const types = [...index.matchAll(/"(AWS::\w+::\w+)": "(\w+)"/g)].map(([, type, hash]) => {
    const schema = readJson(join(data, `schemas/resources/${hash}.json`));
    const shapesOf = (property, depth) => models.shapesOf(type.split('::')[1], property, depth);
    return [type, convert(schema, patchedPaths(data, type), shapesOf)];
  });
  return Object.fromEntries(types.filter(([, { root }]) => root));
}

/** Reads what `Fn::GetAtt` serves though no schema says so: every property of some types, and a few of others. */
export function unlistedAttributes(linter) {
  const source = readFileSync(join(linter, 'schema/_getatts.py'), 'utf8');
  const quoted = (text) => [...text.matchAll(/"([\w:.]+)"/g)].map(([, word]) => word);
  const exceptions = /^_exceptions = \{(.*?)^\}/ms.exec(source)[1].matchAll(/"([\w:]+)": \[(.*?)\]/gs);
  return {
    everyProperty: quoted(/^_all_property_types = \[(.*?)\]/ms.exec(source)[1]),
    byType: Object.fromEntries([...exceptions].map(([, type, names]) => [type, quoted(names)])),
  };
}

/** cfn-lint adds keywords to CloudFormation's own schemas, from the API models and by hand. Its patches tell which. */
function patchedPaths(data, type) {
  const name = type.toLowerCase().replaceAll('::', '_');
  const folders = ['extensions', 'providers'].map((kind) => join(data, 'schemas/patches', kind, 'all', name));
  const files = folders
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder).map((file) => join(folder, file)))
    .filter((file) => file.endsWith('.json'))
    .sort((a, b) => Number(a.endsWith('smithy.json')) - Number(b.endsWith('smithy.json')));
  return files.flatMap((file) =>
    readJson(file)
      .filter(({ op, path }) => path && (op === 'add' || op === 'replace'))
      .map(({ path }) => ({ path, source: file.endsWith('smithy.json') ? 'api' : 'linter' })),
  );
}

function convert(schema, patches, shapesOf) {
  const definitions = {};

  /** `property` is the nearest named member, and `depth` counts the lists and maps between it and this node. */
  function nodeOf(part, at, property, depth) {
    if (part.$ref) {
      const target = part.$ref.slice(1);
      const referred = target.split('/').reduce((parent, key) => (key ? parent?.[key] : parent), schema);
      if (!referred || depth > 4) return undefined;
      if (!referred.properties) return nodeOf(referred, target, property, depth);
      const name = target.split('/').at(-1);
      if (!Object.hasOwn(definitions, name)) {
        definitions[name] = {}; // A structure may contain itself.
        definitions[name] = nodeOf(referred, target, property, depth);
      }
      return definitions[name] && { ref: name };
    }
    const constraints = Object.entries(part).flatMap(([keyword, argument]) => {
      const source = patches.find(({ path }) => `${at}/${keyword}/`.startsWith(`${path}/`))?.source ?? 'schema';
      if (!appliesTo(part.type, keyword, source)) return [];
      return constraintsOf(keyword, argument).map((each) => weighed({ ...each, source }, shapesOf(property, depth)));
    });
    const members = Object.entries(part.properties ?? {})
      .filter(([name]) => !schema.readOnlyProperties?.includes(`${at}/properties/${name}`))
      .map(([name, member]) => [name, nodeOf(member, `${at}/properties/${name}`, name, 0)])
      .filter(([, member]) => member)
      .map(([name, member]) => [name, part.required?.includes?.(name) ? { ...member, required: true } : member]);
    const [entry, ...others] = part.properties ? [] : Object.entries(part.patternProperties ?? {});
    const [step, item] =
      entry && others.length === 0 ? [`patternProperties/${entry[0]}`, entry[1]] : ['items', part.items];
    const node = {
      constraints: constraints.length > 0 ? constraints : undefined,
      members: members.length > 0 ? Object.fromEntries(members) : undefined,
      items: item && nodeOf(item, `${at}/${step}`, property, depth + 1),
    };
    return Object.values(node).some(Boolean) ? { ...node, isMap: entry && true } : undefined;
  }

  return { root: nodeOf(schema, '', '', 0), definitions };
}

/** JSON Schema ignores a keyword for another kind of value, but a service reads a number out of text. */
function appliesTo(type, keyword, source) {
  const kinds = [type ?? ['string', 'number']].flat();
  if (/Length$|^pattern$/.test(keyword)) return kinds.includes('string');
  return (
    !['minimum', 'maximum'].includes(keyword) ||
    source !== 'schema' ||
    kinds.includes('number') ||
    kinds.includes('integer')
  );
}

function constraintsOf(keyword, argument) {
  if (MINIMUMS.includes(keyword)) return argument === 0 && keyword !== 'minimum' ? [] : [{ keyword, argument }];
  if ([...MAXIMUMS, 'pattern', 'enum'].includes(keyword)) return [{ keyword, argument }];
  const pairs = (kind) =>
    Object.entries(argument).flatMap(([name, others]) =>
      Array.isArray(others) ? others.map((other) => ({ keyword: kind, argument: [name, other] })) : [],
    );
  const choice = (groups, isExclusive) => [
    { keyword: 'atLeastOne', argument: groups },
    ...(isExclusive ? [{ keyword: 'atMostOne', argument: groups }] : []),
  ];
  switch (keyword) {
    case 'enumCaseInsensitive':
      return [{ keyword: 'enum', argument, anyCase: true }];
    case 'uniqueItems':
      return argument ? [{ keyword }] : [];
    case 'dependencies':
    case 'dependentRequired':
      return pairs('needs');
    case 'dependentExcluded':
      return pairs('excludes');
    case 'requiredXor':
    case 'requiredOr':
      return choice(
        argument.map((name) => [name]),
        keyword === 'requiredXor',
      );
    case 'oneOf':
    case 'anyOf':
      return argument.every((branch) => Object.keys(branch).join() === 'required')
        ? choice(
            argument.map(({ required }) => required),
            keyword === 'oneOf',
          )
        : [];
    default:
      return [];
  }
}

/** Marks a constraint as doubtful unless it is safe to refuse by. The API models are a second, newer witness. */
function weighed(constraint, shapes) {
  const { keyword, argument, source } = constraint;
  const unless = (isCertain) => (isCertain ? constraint : { ...constraint, doubtful: true });
  if (keyword === 'enum') {
    const related = shapes.filter((shape) => shape.enum && argument.every((value) => shape.enum.includes(value)));
    // A schema may allow less than its API on purpose.
    if (source === 'schema')
      return unless(related.length === 0 || related.some((shape) => shape.enum.length === argument.length));
    const values = [...new Set([...argument, ...related.flatMap((shape) => shape.enum)])];
    return {
      ...(related.length > 0 ? { ...constraint, source: 'api' } : unless(source === 'linter')),
      argument: values,
    };
  }
  if (MINIMUMS.includes(keyword) || MAXIMUMS.includes(keyword)) {
    const bounds = shapes.map((shape) => (MINIMUMS.includes(keyword) ? shape.min : shape.max));
    if (source === 'api') return unless(bounds.includes(argument));
    if (source === 'linter' && bounds.includes(argument)) return { ...constraint, source: 'api' };
    const known = bounds.filter((bound) => bound !== undefined);
    return unless(MINIMUMS.includes(keyword) || known.length === 0 || known.some((bound) => bound <= argument));
  }
  if (keyword === 'pattern' && source === 'api') {
    // Services enforce a plain set of characters. Longer patterns in the models are often stricter than they are.
    const bare = (pattern = '') => pattern.replace(/^\^|\$$/g, '');
    const isPlain = /^(\[(\\.|[^\]\\])+\]([+*]|\{[\d,]+\})?)+$/.test(bare(argument));
    return unless(isPlain && shapes.some((shape) => bare(shape.pattern) === bare(argument)));
  }
  // The schemas of the oldest types say that lists are sets, but their handlers take repeats.
  return unless(source === 'schema' && keyword !== 'uniqueItems');
}
