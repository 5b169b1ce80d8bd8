import { ApiError, validationError } from '../../lib/api-error.ts';
import type { TagErrors } from '../common/tags.ts';

// These checks and errors are shared by all kinds of load balancer.

export const TAG_ERRORS: TagErrors = { invalid: 'ValidationError', tooMany: 'TooManyTags' };

export function badConfiguration(message: string, explanation?: string): ApiError {
  return new ApiError('InvalidConfigurationRequest', message, { explanation });
}

/** Checks a name. `subject` is how AWS begins the sentence: `The load balancer name`. */
export function checkName(subject: string, name: string): void {
  const problem = [
    name.length > 32 && "cannot be longer than '32' characters",
    !/^[a-z0-9-]+$/i.test(name) && 'can only contain characters that are alphanumeric characters and hyphens(-)',
    name.startsWith('-') && 'cannot begin with a hyphen(-)',
    name.endsWith('-') && 'cannot end with a hyphen(-)',
  ].find(Boolean);
  if (problem) throw validationError(`${subject} '${name}' ${problem}`);
}

export function checkCertificate(arn: string): void {
  if (/^arn:[\w-]+:(acm|iam):[\w-]*:\d{12}:(server-)?certificate\/./.test(arn)) return;
  throw validationError(`Certificate ARN '${arn}' is not valid`);
}
