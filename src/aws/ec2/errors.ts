import { ApiError, invalidValue } from '../../lib/api-error.ts';

export function invalidParameter(name: string, value: string | number, reason: string): ApiError {
  return invalidValue(`Value (${value}) for parameter ${name} is invalid. ${reason}`);
}

export function invalidCombination(message: string, explanation?: string): ApiError {
  return new ApiError('InvalidParameterCombination', message, { explanation });
}

export function required<T>(name: string, value: T | undefined): T {
  if (value === undefined || value === '') {
    throw new ApiError('MissingParameter', `The request must contain the parameter ${name}`);
  }
  return value;
}

/** Throws DependencyViolation if there are users. AWS's message never names them, so the explanation does. */
export function refuseIfUsed(message: string, users: { id: string }[]): void {
  if (users.length === 0) return;
  const explanation = `It is still used by ${users.map((user) => user.id).join(', ')}.`;
  throw new ApiError('DependencyViolation', message, { explanation });
}
