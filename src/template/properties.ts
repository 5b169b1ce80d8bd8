import { isJsonObject, type Json, type JsonObject, type JsonPath } from '../lib/json.ts';
import {
  type PropertySchema,
  type ResourceSchema,
  resourceSchema,
  type ValueType,
} from '../schemas/resource-schemas.ts';
import { isCustomType } from './checks/resources.ts';
import { bracketed, Problems, TemplateError } from './diagnostic.ts';
import { hasDynamicReference } from './dynamic-references.ts';
import { UNKNOWN } from './model.ts';
import { didYouMean, offer } from './suggest.ts';
import { isDecimal, kindOf, mapChildren, mapMembers, own, pointer, propertyName, textOf } from './values.ts';

/**
 * Checks resolved properties against the type's schema, and converts them to the schema's numbers and booleans.
 * Messages never quote a value, since it may be a secret.
 */
export function conformProperties(type: string, properties: JsonObject): JsonObject {
  const schema = resourceSchema(type);
  if (!schema || isCustomType(type)) return properties;
  const conformer = new Conformer(type, schema);
  const conformed = conformer.structure(properties, schema.properties, ['Properties']);
  conformer.problems.throwIfAny();
  return conformed;
}

const KINDS = {
  string: { aws: 'String', ours: 'a string' },
  integer: { aws: 'Integer', ours: 'a whole number' },
  number: { aws: 'Number', ours: 'a number' },
  boolean: { aws: 'Boolean', ours: 'true or false' },
  list: { aws: 'Array', ours: 'a list' },
  map: { aws: 'Map', ours: 'an object' },
  structure: { aws: 'Object', ours: 'an object' },
  json: { aws: 'Object', ours: 'an object' },
};

class Conformer {
  readonly problems = new Problems();

  constructor(
    private readonly resourceType: string,
    private readonly schema: ResourceSchema,
  ) {}

  structure(object: JsonObject, members: Record<string, PropertySchema>, path: JsonPath): JsonObject {
    const owner = path.length === 1 ? this.resourceType : propertyName(path.slice(1));
    const unknown = Object.keys(object).filter((key) => !Object.hasOwn(members, key));
    let message: string | undefined;
    for (const key of unknown) {
      this.refuse(
        'unknown-property',
        [...path, key],
        (message ??= `Encountered unsupported properties in ${braced(path)}: ${bracketed(unknown)}`),
        `${owner} has no property ${key}.${didYouMean(key, Object.keys(members))}`,
      );
    }
    for (const key in members) {
      if (!members[key]?.required || Object.hasOwn(object, key)) continue;
      const at = [...path, key];
      this.refuse('missing-property', at, `The property ${braced(at)} is required`, `${owner} needs ${key}.`);
    }
    return mapMembers(object, (value, key) => {
      const member = own(members, key);
      return member && this.value(value, member.type, [...path, key]);
    });
  }

  private value(value: Json, type: ValueType, path: JsonPath): Json {
    if (value === UNKNOWN || (typeof value === 'string' && hasDynamicReference(value))) return value;
    if (type.kind === 'union') return this.union(value, type.of, path);
    if (!hasKind(value, type)) {
      this.refuseKind(value, KINDS[type.kind], path);
      return value;
    }
    const text = textOf(value) ?? '';
    switch (type.kind) {
      case 'json':
        return value;
      case 'boolean':
        return text.toLowerCase() === 'true';
      case 'number':
        return Number(text);
      case 'string':
      case 'integer':
        return this.allowed(type.kind === 'string' ? text : Number(text), type.allowed, path);
      case 'list':
      case 'map':
        return mapChildren(value, (child, key) => this.value(child, type.of, [...path, key]));
      case 'structure':
        return this.structure(value as JsonObject, this.schema.structures[type.name] ?? {}, path);
    }
  }

  /** Takes the first alternative that fits, or reports against the first of the right kind. */
  private union(value: Json, alternatives: ValueType[], path: JsonPath): Json {
    const candidates = alternatives.filter((type) => hasKind(value, type));
    for (const type of candidates.length > 1 ? candidates : []) {
      try {
        const trial = new Conformer(this.resourceType, this.schema);
        const conformed = trial.value(value, type, path);
        trial.problems.throwIfAny();
        return conformed;
      } catch (error) {
        if (!(error instanceof TemplateError)) throw error;
      }
    }
    return this.value(value, candidates[0] ?? alternatives[0] ?? { kind: 'json' }, path);
  }

  private allowed(value: string | number, allowed: (string | number)[] | undefined, path: JsonPath): Json {
    if (allowed && !allowed.includes(value)) {
      this.refuse(
        'property-value',
        path,
        `Value of property ${braced(path)} is not one of the allowed values`,
        `${propertyName(path.slice(1))} does not take this value.${offer('', allowed.map(String))}`,
      );
    }
    return value;
  }

  private refuseKind(value: Json, wanted: { aws: string; ours: string }, path: JsonPath): void {
    const explanation = `${propertyName(path.slice(1))} must be ${wanted.ours}, but is ${typeof value === 'string' ? 'text' : kindOf(value)}.`;
    if (this.resourceType === 'AWS::CloudFormation::Stack' && path[1] === 'Parameters') {
      this.problems.add(
        'property-type',
        path,
        'Value of property Parameters must be an object with String (or simple type) properties',
        `${explanation} Pass a list with Fn::Join and commas; the nested stack splits it again.`,
      );
    } else {
      const reason = `Value of property ${braced(path)} does not match type {${wanted.aws}}`;
      this.refuse('property-type', path, reason, explanation);
    }
  }

  private refuse(rule: string, path: JsonPath, reason: string, explanation: string): void {
    this.problems.add(rule, path, `Property validation failure: [${reason}]`, explanation);
  }
}

function hasKind(value: Json, type: ValueType): boolean {
  const text = textOf(value);
  switch (type.kind) {
    case 'json':
      return true;
    case 'string':
      return text !== undefined;
    case 'integer':
      return /^[-+]?\d+(\.0*)?$/.test(text ?? '');
    case 'number':
      return isDecimal(text ?? '');
    case 'boolean':
      return /^(true|false)$/i.test(text ?? '');
    case 'list':
      return Array.isArray(value);
    case 'map':
    case 'structure':
      return isJsonObject(value);
    case 'union':
      return type.of.some((alternative) => hasKind(value, alternative));
  }
}

function braced(path: JsonPath): string {
  return `{${pointer(path.slice(1))}}`;
}
