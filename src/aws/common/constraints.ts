import { ApiError } from '../../lib/api-error.ts';

// These functions check a request's members against their limits, and refuse them in AWS's words.

export interface Violation {
  /** The member's name as AWS prints it: `roleName`, `tags.1.member.key`. */
  member: string;
  /** The value is null when the member is missing. Leave it out when it may be secret. */
  value?: string | number | null;
  /** The words that follow "Member must" in AWS's message. */
  rule: string;
}

/** AWS's refusal of input that breaks its API's model. `code` is `ValidationError` or, in JSON, `ValidationException`. */
export function constraintError(code: string, ...violations: Violation[]): ApiError {
  const details = violations.map(({ member, value, rule }) => {
    const shown = value === undefined ? '' : value === null ? 'null ' : `'${value}' `;
    return `Value ${shown}at '${member}' failed to satisfy constraint: Member must ${rule}`;
  });
  const count = `${violations.length} validation error${violations.length === 1 ? '' : 's'}`;
  return new ApiError(code, `${count} detected: ${details.join('; ')}`);
}

interface Limits {
  /** `min` and `max` bound a string's length, or a number's value. */
  min?: number;
  max?: number;
  /** The regular expression as AWS prints it. It must match the whole string. */
  pattern?: string;
  oneOf?: readonly string[];
  /** Keeps the value out of the message. */
  secret?: boolean;
}

/** Refuses a value outside the limits that AWS's model gives its member. An absent value passes. */
export function checkLimits(code: string, member: string, value: string | number | undefined, limits: Limits): void {
  const violations = value === undefined ? [] : violationsOf(member, value, limits);
  if (violations.length > 0) throw constraintError(code, ...violations);
}

const LONGEST_SHOWN = 1024;

export function violationsOf(member: string, value: string | number | ArrayLike<unknown>, limits: Limits): Violation[] {
  const { min = -Infinity, max = Infinity, pattern, oneOf, secret } = limits;
  const [measure, size] = typeof value === 'number' ? ['value', value] : ['length', value.length];
  const text = typeof value === 'object' ? undefined : String(value);
  const rules = [
    size < min && `have ${measure} greater than or equal to ${min}`,
    size > max && `have ${measure} less than or equal to ${max}`,
    pattern &&
      !new RegExp(`^(?:${pattern})$`, 'u').test(text ?? '') &&
      `satisfy regular expression pattern: ${pattern}`,
    oneOf && !oneOf.includes(text ?? '') && `satisfy enum value set: [${oneOf.join(', ')}]`,
  ].filter((rule) => typeof rule === 'string');
  return rules.map((rule) => ({
    member,
    value: secret || (text?.length ?? 0) > LONGEST_SHOWN ? undefined : text,
    rule,
  }));
}

export function checkRange(member: string, value: number | undefined, min: number, max: number): void {
  checkLimits('ValidationError', member, value, { min, max });
}

export function checkChoice(member: string, value: string | undefined, oneOf: readonly string[]): void {
  checkLimits('ValidationError', member, value, { oneOf });
}

/** Tests a whole number that AWS takes as text. */
export function isNumberBetween(text: string, min: number, max: number): boolean {
  return /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max;
}
