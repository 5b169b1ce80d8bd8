import type { Json, JsonObject, JsonPath } from '../../lib/json.ts';
import type { Problems } from '../diagnostic.ts';
import { compileJavaPattern } from '../java-pattern.ts';
import type { ParameterDeclaration } from '../model.ts';
import { PARAMETER_TYPES } from '../parameter-types.ts';
import { didYouMean } from '../suggest.ts';
import { isDecimal, isScalar, textOf } from '../values.ts';
import { checkKeys, checkMembers, checkText, formatError } from './sections.ts';

// This file reads and checks the Parameters section.

const BOUNDS = ['MinLength', 'MaxLength', 'MinValue', 'MaxValue'];
const TEXTS = ['Type', 'Default', 'Description', 'NoEcho', 'AllowedPattern', 'ConstraintDescription', ...BOUNDS];
const CONSTRAINT_TYPES = Object.entries({
  AllowedPattern: 'String',
  MinLength: 'String',
  MaxLength: 'String',
  MinValue: 'Number',
  MaxValue: 'Number',
});

export function readDeclarations(document: JsonObject, problems: Problems): Map<string, ParameterDeclaration> {
  return new Map(
    checkMembers(document, 'Parameters', problems).map(([name, definition]) => {
      check(definition, ['Parameters', name], problems);
      return [name, read(definition)];
    }),
  );
}

function read(definition: JsonObject): ParameterDeclaration {
  const bound = (key: string): number | undefined => (key in definition ? Number(textOf(definition[key])) : undefined);
  return {
    type: textOf(definition.Type) ?? '',
    default: textOf(definition.Default),
    description: textOf(definition.Description),
    noEcho: textOf(definition.NoEcho)?.toLowerCase() === 'true',
    allowedValues: Array.isArray(definition.AllowedValues)
      ? definition.AllowedValues.filter(isScalar).map(String)
      : undefined,
    allowedPattern: textOf(definition.AllowedPattern),
    minLength: bound('MinLength'),
    maxLength: bound('MaxLength'),
    minValue: bound('MinValue'),
    maxValue: bound('MaxValue'),
    constraintDescription: textOf(definition.ConstraintDescription),
  };
}

function check(definition: JsonObject, path: JsonPath, problems: Problems): void {
  const { Type: type, AllowedValues: allowed = [] } = definition;
  checkKeys(definition, [...TEXTS, 'AllowedValues'], 'parameter', path, problems);
  for (const key of TEXTS) checkText(definition, key, path, problems);
  if (type === undefined) {
    formatError(problems, path, 'Every Parameters object must contain a Type member.', 'Add a Type, such as String.');
  } else if (isScalar(type) && !PARAMETER_TYPES.includes(String(type))) {
    const advice = didYouMean(String(type), PARAMETER_TYPES) || ' Use String, with AllowedValues if need be.';
    const explanation = `There is no parameter type ${type}.${advice}`;
    formatError(problems, [...path, 'Type'], `Unrecognized parameter type: ${type}`, explanation);
  }
  if (!Array.isArray(allowed) || !allowed.every(isScalar)) {
    const explanation = 'AllowedValues must be a list of plain values.';
    formatError(problems, [...path, 'AllowedValues'], 'Every AllowedValues member must be a list.', explanation);
  }
  for (const key of BOUNDS) {
    if (isDecimal(textOf(definition[key]) ?? '0')) continue;
    formatError(problems, [...path, key], `Every ${key} member must be a number.`, `${key} must be a number.`);
  }
  for (const [key, wanted] of CONSTRAINT_TYPES) {
    if (!(key in definition) || type !== (wanted === 'String' ? 'Number' : 'String')) continue;
    problems.add(
      'template-format',
      [...path, key],
      `Template error: Parameter '${path.at(-1)}' ${key} must be on a parameter of type ${wanted}`,
      `${key} cannot constrain a ${type}. Remove it, or change the Type to ${wanted}.`,
    );
  }
  checkPattern(definition.AllowedPattern, path, problems);
}

function checkPattern(pattern: Json | undefined, path: JsonPath, problems: Problems): void {
  try {
    if (typeof pattern === 'string') compileJavaPattern(pattern);
  } catch (error) {
    formatError(
      problems,
      [...path, 'AllowedPattern'],
      `Parameter '${path.at(-1)}' AllowedPattern must be a valid regular expression.`,
      `The pattern cannot be read as one of Java's: ${String(error).split(': ').at(-1)}.`,
    );
  }
}
