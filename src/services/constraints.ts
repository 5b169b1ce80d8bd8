import { ApiError } from '../protocol/api-error.ts';

export interface Violation {
  /** As AWS names a member here: `roleName`, `tags.1.member.key`. */
  member: string;
  /** Null when it is missing. Leave it out when it may be secret. */
  value?: string | number | null;
  /** What follows "Member must". */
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
