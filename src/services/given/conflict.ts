import { ApiError } from '../../protocol/api-error.ts';
import type { GivenItem } from '../../protocol/given.ts';
import { messageOf } from '../../protocol/host-error.ts';

/** A refusal that says which line of the user's file it is about. */
export function refusalOf({ at, name }: GivenItem, cause: unknown): ApiError {
  const explanation = cause instanceof ApiError ? cause.explanation : undefined;
  const problem = [messageOf(cause).replace(/\.?$/, '.'), explanation].filter(Boolean).join(' ');
  return new ApiError('InvalidGiven', `${at}: ${name} cannot be given. ${problem}`, { cause });
}

export function eachGiven<T extends GivenItem>(items: T[], supply: (item: T) => void): void {
  for (const item of items) {
    try {
      supply(item);
    } catch (error) {
      throw refusalOf(item, error);
    }
  }
}

/** `remover` is the AWS CLI command that takes the existing one away. */
export function conflict(difference: string, remover: string): Error {
  return new Error(`It exists already, with ${difference}. Correct the file, or remove it with \`aws ${remover}\`.`);
}

/** What the file leaves unsaid may be anything. */
export function requireSame(
  remover: string,
  facts: Record<string, [existing: string, wanted: string | undefined]>,
): void {
  for (const [label, [existing, wanted = existing]] of Object.entries(facts)) {
    if (existing !== wanted) throw conflict(`${label} ${existing} and not ${wanted}`, remover);
  }
}
