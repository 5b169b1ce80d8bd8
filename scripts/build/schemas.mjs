// Extracts what we use of AWS's resource schemas into one file per service, so that a look-up reads little.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { corrected } from '../aws-data/corrections.mjs';

const readZipped = (file) => JSON.parse(gunzipSync(readFileSync(file)));
const { schema: spec } = readZipped('node_modules/@aws-cdk/aws-service-spec/db.json.gz');
const published = readZipped('src/schemas/published/extract.json.gz');
const definitions = new Map(spec.typeDefinition.entities.map((definition) => [definition.$id, definition]));

// The specification has one type for all tags. These types are known to want a value in each, as are those whose
// published schema says so.
const NEEDS_TAG_VALUE =
  /^AWS::(IAM|S3|SNS|SQS|EC2(?!::(Carrier|LocalGateway|NetworkInsights|PrefixList|TransitGateway)))::/;

function needsTagValue(type) {
  return NEEDS_TAG_VALUE.test(type) || published.types[type]?.definitions.Tag?.members?.Value?.required === true;
}

function extract(resource) {
  const structures = {};

  function valueType(type) {
    switch (type.type) {
      case 'array':
        return { kind: 'list', of: valueType(type.element) };
      case 'map':
        return { kind: 'map', of: valueType(type.element) };
      case 'union':
        return { kind: 'union', of: type.types.map(valueType) };
      case 'date-time':
        return { kind: 'string' };
      case 'tag':
        return structure('StandardTag', {
          Key: { type: { type: 'string' }, required: true },
          Value: { type: { type: 'string' }, required: needsTagValue(resource.cloudFormationType) },
        });
      case 'ref': {
        const { name, properties } = definitions.get(type.reference.$ref);
        return structure(name, properties);
      }
      default:
        return { kind: type.type, allowed: type.allowedValues };
    }
  }

  function structure(name, properties) {
    if (!Object.hasOwn(structures, name)) {
      structures[name] = {}; // A structure may contain itself.
      structures[name] = mapValues(properties, propertySchema);
    }
    return { kind: 'structure', name };
  }

  function propertySchema(property) {
    // Shapes that AWS once published still deploy. An earlier `json` only means that the shape was not described yet.
    const earlier = (property.previousTypes ?? []).filter((type) => !JSON.stringify(type).includes('"json"'));
    return {
      type: valueType(earlier.length > 0 ? { type: 'union', types: [property.type, ...earlier] } : property.type),
      required: property.required ?? false,
      replacement: property.causesReplacement ?? (holdsReplacingMember(property.type) ? 'maybe' : 'no'),
    };
  }

  return {
    properties: mapValues(resource.properties, propertySchema),
    structures,
    attributes: mapValues(resource.attributes, ({ type }) => ({ list: type.type === 'array' })),
    primaryIdentifier: resource.primaryIdentifier ?? [],
    refIdentifier: resource.cfnRefIdentifier,
    arnTemplate: resource.arnTemplate,
  };
}

function holdsReplacingMember(type) {
  if (type.element) return holdsReplacingMember(type.element);
  const members = type.reference ? Object.values(definitions.get(type.reference.$ref).properties) : [];
  return members.some(({ causesReplacement = 'no' }) => causesReplacement !== 'no');
}

function mapValues(object, convert) {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));
}

/** A JSON merge patch (RFC 7386). */
function patch(target, changes) {
  for (const [key, change] of Object.entries(changes)) {
    if (change === null) delete target[key];
    else target[key] = change.constructor === Object ? patch(target[key] ?? {}, change) : change;
  }
  return target;
}

// The types of the Serverless transform do not exist without it.
const resources = spec.resource.entities.filter((resource) => !resource.cloudFormationTransform);
const schemas = Object.fromEntries(resources.map((resource) => [resource.cloudFormationType, extract(resource)]));
patch(schemas, JSON.parse(readFileSync('src/schemas/corrections.json', 'utf8')));

const files = { index: [], offerings: published.offerings, apis: Object.keys(published.apis) };
files['instance-memory'] = readZipped('src/schemas/published/instance-memory.json.gz');
for (const [api, limits] of Object.entries(published.apis)) files[`api-${api}`] = limits;
for (const [type, schema] of Object.entries(schemas)) {
  if (published.attributes.everyProperty.includes(type)) schema.servesProperties = true;
  for (const name of published.attributes.byType[type] ?? []) schema.attributes[name] ??= { list: false };
  schema.constraints = corrected(type, published.types[type], schema);
  const file = type.split('::', 2).join('-').toLowerCase();
  (files[file] ??= {})[type] = schema;
  files.index.push([type, file]);
}
rmSync('dist/schemas', { recursive: true, force: true });
mkdirSync('dist/schemas', { recursive: true });
for (const [file, content] of Object.entries(files))
  writeFileSync(`dist/schemas/${file}.json`, JSON.stringify(content));
