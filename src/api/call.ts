import type { HttpRequest } from '../protocol/http.ts';
import type { Services } from '../services/services.ts';

export type Caller =
  | { kind: 'root' }
  /** An IAM user, or a session of a role. */
  | { kind: 'principal'; arn: string; userId: string }
  /** Signed with an instance's identity document, which is good for that instance's stack alone. */
  | { kind: 'instance'; instanceId: string; region: string };

/** One authenticated request, as an action's handler sees it. */
export interface Call {
  region: string;
  caller: Caller;
  request: HttpRequest;
  services: Services;
}
