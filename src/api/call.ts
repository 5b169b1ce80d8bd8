import type { Services } from '../aws/services.ts';
import type { HttpRequest } from '../lib/http.ts';

// These types describe an authenticated call, as an action's handler gets it.

export type Caller =
  | { kind: 'root' }
  /** An IAM user, or a session of a role. */
  | { kind: 'principal'; arn: string; userId: string }
  /** An instance that signed with its identity document, which is good for that instance's stack alone. */
  | { kind: 'instance'; instanceId: string; region: string };

/** One authenticated request, as an action's handler sees it. */
export interface Call {
  region: string;
  caller: Caller;
  request: HttpRequest;
  services: Services;
}
