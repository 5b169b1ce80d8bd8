import { ApiError } from '../../lib/api-error.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { GivenItem } from '../../protocol/control/given.ts';

/** Steps that remove what has been made so far. They run in reverse if a later given is refused. */
export type Undo = (() => void)[];

/** One service's share of a request for givens, in three stages, so that a refused request changes nothing. */
export interface PreparedGivens {
  /** Makes what is missing, or throws a refusal. It is synchronous, so that all services share one store write. */
  make(undo: Undo): void;
  /** Makes the changes that cannot be undone, in the same write, once no service has refused. */
  commit?(): void;
  /** Does the slow work that follows the write. */
  finish?(): Promise<void>;
}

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

/** Builds the error for a given that exists with other settings. `remover` is the AWS CLI command that deletes it. */
export function conflict(difference: string, remover: string): Error {
  return new Error(`It exists already, with ${difference}. Correct the file, or remove it with \`aws ${remover}\`.`);
}

/**
 * Throws a `conflict` if an existing resource differs from its given. A fact that the file leaves out may be anything.
 */
export function requireSame(
  remover: string,
  facts: Record<string, [existing: string, wanted: string | undefined]>,
): void {
  for (const [label, [existing, wanted = existing]] of Object.entries(facts)) {
    if (existing !== wanted) throw conflict(`${label} ${existing} and not ${wanted}`, remover);
  }
}
