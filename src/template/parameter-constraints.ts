import { MASK } from '../lib/mask.ts';
import { fail } from './diagnostic.ts';
import { compileJavaPattern, firstMismatch } from './java-pattern.ts';
import { LIMITS } from './limits.ts';
import { type ParameterDeclaration, UNKNOWN } from './model.ts';
import { parameterKind, splitList } from './parameter-types.ts';
import { offer } from './suggest.ts';
import { isDecimal } from './values.ts';

/** Throws for the first constraint that the value breaks. `deadline` bounds pattern matching, on `performance.now()`. */
export function checkConstraints(name: string, declared: ParameterDeclaration, value: string, deadline: number): void {
  // A change set plans a nested stack before the values that it will be passed exist.
  if (value === UNKNOWN) return;
  const { fromSsm, list, item } = parameterKind(declared.type);
  // For a value kept in SSM, the constraints are on its name.
  const members = list && !fromSsm ? splitList(value) : [value];
  const numeric = item === 'Number' && !fromSsm;

  function refuse(key: string, requirement: string, member: string, advice = ''): never {
    const { constraintDescription, noEcho } = declared;
    const described = constraintDescription !== undefined && key !== 'Type';
    fail(
      'parameter-constraint',
      ['Parameters', name, key],
      described
        ? `Parameter ${name} failed to satisfy constraint: ${constraintDescription}`
        : `Parameter '${name}' must ${requirement}`,
      `${name} is given "${noEcho ? MASK : member}", but must ${requirement.replace(/\.$/, '')}.${noEcho ? '' : advice}`,
    );
  }

  const { allowedValues, allowedPattern, minLength, maxLength, minValue, maxValue } = declared;
  const comparable = (text: string): string | number => (numeric ? Number(text) : text);
  const allowed = new Set(allowedValues?.map(comparable));
  for (const member of members) {
    if (numeric && !isDecimal(member.trim())) refuse('Type', 'be a number.', member);
    if (allowedValues && !allowed.has(comparable(member))) {
      refuse('AllowedValues', 'be one of AllowedValues', member, offer(member, allowedValues));
    }
    if (!numeric) continue;
    if (Number(member) < (minValue ?? -Infinity)) refuse('MinValue', `be a number not less than ${minValue}`, member);
    if (Number(member) > (maxValue ?? Infinity)) refuse('MaxValue', `be a number not greater than ${maxValue}`, member);
  }
  if (numeric) return;
  if (value.length < (minLength ?? 0)) refuse('MinLength', `contain at least ${minLength} characters`, value);
  if (value.length > (maxLength ?? Infinity)) refuse('MaxLength', `contain at most ${maxLength} characters`, value);
  const mismatch = allowedPattern === undefined ? undefined : mismatchOf(name, allowedPattern, members, deadline);
  if (mismatch !== undefined) refuse('AllowedPattern', `match pattern ${allowedPattern}`, mismatch);
}

function mismatchOf(name: string, source: string, members: string[], deadline: number): string | undefined {
  const pattern = compileJavaPattern(source);
  try {
    return firstMismatch(pattern, members, Math.max(5, Math.ceil(deadline - performance.now())));
  } catch {
    fail(
      'slow-pattern',
      ['Parameters', name, 'AllowedPattern'],
      `Parameter '${name}' must match pattern ${source}`,
      `Matching was stopped: the patterns of a template get ${LIMITS.patternMilliseconds} ms in all. Avoid a repetition inside a repetition, such as (a+)+.`,
    );
  }
}
