import { ApiError } from '../../lib/api-error.ts';
import type { JsonPath } from '../../lib/json.ts';

// This folder holds the rules that EC2, Auto Scaling and CloudFront apply to a request. Those services enforce them, with AWS's
// error codes, on what they have put together from a launch template, an image and the request itself. Rules that
// need only one resource's properties, of any type, are in src/template/constraints/.

/**
 * A rule that AWS applies to a request alone, whatever the account holds. It gives its refusal, or something false.
 * `check` applies the same rules to templates, and passes over a rule as soon as it reads a value that is not yet known.
 * So a rule reads only the members that it needs.
 */
export type RequestRule<Request> = (request: Request) => Verdict;

export type Verdict = ApiError | false | undefined | '' | 0;

/** `why` shows the explanation apart from the message, so it must make sense alone. */
export function refusal(code: string, member: JsonPath, message: string, explanation?: string): ApiError {
  return new ApiError(code, message, { explanation, member });
}

/** Throws the refusal of the first rule that the request breaks. */
export function enforce<Request>(rules: RequestRule<Request>[], request: Request): void {
  const verdict = firstRefusal(rules, (rule) => rule(request));
  if (verdict) throw verdict;
}

export function firstRefusal<Item>(
  items: readonly Item[] | undefined,
  judge: (item: Item, index: number) => Verdict,
): Verdict {
  for (const [index, item] of (items ?? []).entries()) {
    const verdict = judge(item, index);
    if (verdict) return verdict;
  }
  return undefined;
}

/** Returns the index of the first value that an earlier one equals, or -1. Missing values equal nothing. */
export function indexOfRepeat(values: unknown[]): number {
  const seen = new Set<unknown>();
  return values.findIndex((value) => value !== undefined && seen.size === seen.add(value).size);
}
