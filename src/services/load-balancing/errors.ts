import { ApiError } from '../../protocol/api-error.ts';
import { checkLimits } from '../constraints.ts';
import type { TagErrors } from '../tags.ts';

export const TAG_ERRORS: TagErrors = { invalid: 'ValidationError', tooMany: 'TooManyTags' };

export function invalid(message: string, explanation?: string): ApiError {
  return new ApiError('ValidationError', message, { explanation });
}

export function badConfiguration(message: string, explanation?: string): ApiError {
  return new ApiError('InvalidConfigurationRequest', message, { explanation });
}

export function checkRange(member: string, value: number | undefined, min: number, max: number): void {
  checkLimits('ValidationError', member, value, { min, max });
}

export function checkChoice(member: string, value: string | undefined, oneOf: readonly string[]): void {
  checkLimits('ValidationError', member, value, { oneOf });
}

/** `subject` is how AWS begins the sentence: `The load balancer name`. */
export function checkName(subject: string, name: string): void {
  const problem = [
    name.length > 32 && "cannot be longer than '32' characters",
    !/^[a-z0-9-]+$/i.test(name) && 'can only contain characters that are alphanumeric characters and hyphens(-)',
    name.startsWith('-') && 'cannot begin with a hyphen(-)',
    name.endsWith('-') && 'cannot end with a hyphen(-)',
  ].find(Boolean);
  if (problem) throw invalid(`${subject} '${name}' ${problem}`);
}

/** Stackyard keeps no certificates, so only the form can be checked. */
export function checkCertificate(arn: string): void {
  if (/^arn:[\w-]+:(acm|iam):[\w-]*:\d{12}:(server-)?certificate\/./.test(arn)) return;
  throw invalid(`Certificate ARN '${arn}' is not valid`);
}
